"""Cases for the operators that compute on, rearrange, index and make tensors."""

from rule_cases import Case

X1 = "float[a] x"
X2 = "float[a,b] x"
X3 = "float[a,b,c] x"
PAIR = "{0}[a,b] x, {0}[c,1,d] y"
MAX = 2**63 - 1

UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh Bernoulli Ceil Celu Clip Cos Cosh Elu Erf Exp Floor
    Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg RandomNormalLike
    RandomUniformLike Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt
    Swish Tan Tanh ThresholdedRelu"""
BINARY = {
    "float": "Add Sub Mul Div Pow Greater GreaterOrEqual Less LessOrEqual Mod<fmod=1>",
    "int32": "Equal BitwiseAnd BitwiseOr BitwiseXor",
    "bool": "And Or Xor",
    "uint32": 'BitShift<direction="LEFT">',
}
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"

ELEMENTWISE = [
    *(Case(X2, f"y = {op}(x)") for op in UNARY.split()),
    *(
        Case(PAIR.format(dtype), f"z = {op}(x, y)")
        for dtype, ops in BINARY.items()
        for op in ops.split()
    ),
    *(
        case
        for op in ("Max", "Min", "Mean", "Sum")
        for case in (
            Case(PAIR.format("float") + ", float[e] w", f"z = {op}(x, y, w)", since=8),
            Case("float[a,b] x, float[c,d] y", f"z = {op}(x, y)", until=7),
        )
    ),
    Case("bool[a,b] x", "y = Not(x)"),
    Case("int32[a,b] x", "y = BitwiseNot(x)"),
    Case("float[a,3] x, float[b,c] y", "z = Add(x, y)"),
    Case("float[a] x, float[b] y, float[c] w", "s = Add(x, y); t = Add(y, w); z = Add(s, t)"),
    Case("float[a,b] x, int64[b] y", "z = Pow(x, y)", since=12),
    Case("bool[a,1] k, float[b,c] x, float[d] y", "z = Where(k, x, y)"),
    Case("float[a,b,c] x, float[b,1] slope", "y = PRelu(x, slope)"),
    Case(X2, "y = Clip(x, , $1.0)", since=11),
    Case(X2, "y = Cast<to=7>(x)"),
    Case(X2, "y = Cast<to=8>(x)", since=9),
    Case(X2, "y = Cast<to=16>(x)", since=13, reference=True),
    Case(X2, "y = Cast<to=17>(x)", since=19, reference=True),
    Case(X2, "y = Cast<to=22>(x)", since=21, reference=True),
    Case(X2 + ", int32[c] like", "y = CastLike(x, like)"),
    Case(X2, "y = BitCast<to=6>(x)"),
    Case(X2, "y = Bernoulli<dtype=11>(x)"),
    Case(X2, "y = RandomNormalLike<dtype=11>(x)"),
    Case(X2, "y = CumSum(x, $1)"),
    Case(X2, "y = CumProd(x, $-1)"),
    Case(X3, "y = Trilu<upper=0>(x, $1)"),
]

REDUCTION = [
    *(
        case
        for name in REDUCTIONS.split()
        for moved in [13 if name == "Sum" else 18]
        for case in (
            Case(X3, f"y = Reduce{name}<axes=[0,2], keepdims=0>(x)", until=moved - 1),
            Case(X3, f"all = Reduce{name}(x); y = Reduce{name}(x, $[1])", since=moved),
        )
    ),
    # On an empty tensor, ONNX Runtime ignores negative axes and noop_with_empty_axes.
    Case(X3, "y = ReduceSum(x, $[-2])", since=13, reference=True),
    Case(X3, "y = ReduceSum<noop_with_empty_axes=1>(x)", since=13, reference=True),
    Case(X3, "y = ReduceSum<keepdims=0>(x, $[])", since=13),
    Case(X3, "y = ReduceMax<noop_with_empty_axes=1>(x, $[])", since=18, sizes=(1, 2, 3)),
    Case(X3, "y = ArgMax<axis=1, keepdims=0>(x)"),
    Case(X3, "y = ArgMin(x)"),
    Case(X2, "v, i = TopK<k=3>(x)", until=9),
    Case(X2, "v, i = TopK<axis=0>(x, $[3])", since=10),
    Case(X2 + ", float[k] t", "k = Shape(t); v, i = TopK(x, k)", since=10),
]

LINEAR = [
    Case("float[a,b] x, float[c,d] y", "z = MatMul(x, y)"),
    Case("float[a,b,2,3] x, float[c,3,d] y", "z = MatMul(x, y)"),
    Case("float[a] x, float[b,c,d] y", "z = MatMul(x, y)"),
    Case("float[a,b,c] x, float[d] y", "z = MatMul(x, y)"),
    Case("float[a] x, float[b] y", "z = MatMul(x, y)"),
    Case("float[a,b] x, float[c,d] y, float[e] w", "z = Gemm<transB=1>(x, y, w)"),
    Case("float[a,b] x, float[a,c] y, float[d,1] w", "z = Gemm<transA=1>(x, y, w)"),
    Case("float[a,b] x, float[c,d] y", "z = Gemm(x, y)", since=11),
    Case(X3, "y = Det(x)"),
    Case("float[a,b] x, float[c,d] y", 'z = Einsum<equation="ij,jk->ik">(x, y)'),
    Case("float[a,b] x, float[b,c] y", 'z = Einsum<equation="kj,jB">(x, y)', reference=True),
    Case("float[a,b,2,3] x, float[c,d,3,4] y", 'z = Einsum<equation="...ij,...jk->...ik">(x, y)'),
    Case(X3, 'y = Einsum<equation="...ii->...i">(x)'),
    Case(X3, 'y = Einsum<equation="ijk->">(x)'),
]

RESHAPE = [
    Case(X3, "y = Reshape(x, $[0,-1])"),
    Case(X3, "y = Reshape(x, $[-1,2,3])"),
    Case(X2, "y = Reshape(x, $[4,6])"),
    Case(X2, "y = Reshape(x, $[])"),
    Case(X2, "y = Reshape<allowzero=1>(x, $[3,0])", since=14),
    Case(X2 + ", float[c,d] t", "s = Shape(t); y = Reshape(x, s)"),
    Case(X2 + ", float[c,d] t", "s = Shape(t); y = Reshape<allowzero=1>(x, s)", since=14),
    Case(X2 + ", float[c] t", "s = Shape(t); u = Concat<axis=0>(s, $[-1]); y = Reshape(x, u)"),
    *(Case(X3, f"y = Flatten<axis={axis}>(x)") for axis in (0, 2, 3)),
    Case(X3, "y = Flatten<axis=-1>(x)", since=11),
    Case(X3, "y = Squeeze<axes=[1]>(x)", until=12),
    Case(X3, "y = Squeeze(x, $[-1,0])", since=13),
    Case("float[1,3,1] x", "y = Squeeze(x)"),
    Case("float[a,1,b] x", "s = Squeeze(x); y = Reshape(s, $[-1])", open="s"),
    Case(X2, "y = Unsqueeze<axes=[0,3]>(x)", until=12),
    Case(X2, "y = Unsqueeze(x, $[-1,1])", since=13),
    Case(X2 + ", float[c,d,e] t", "s = Shape(t); y = Expand(x, s)"),
    Case(X3, "y = Expand(x, $[3,1])"),
    Case(X3, "y = Shape(x)"),
    Case(X3, "s = Shape<start=-2, end=9>(x); y = ConstantOfShape(s)", since=15),
    Case(X3, "y = Shape<start=2, end=1>(x)", since=15),
    Case(X3, "y = Size(x)"),
]

REARRANGE = [
    Case(X3, "y = Transpose(x)"),
    Case(X3, "y = Transpose<perm=[1,2,0]>(x)"),
    Case("float[a,b] x, float[c,d] y", "z = Concat<axis=1>(x, y, x)"),
    Case("float[a,b] x, float[c,3] y", "z = Concat<axis=-2>(x, y)", since=11),
    Case(X2, "p, q, r = Split<axis=1>(x)", until=17),
    Case(X2, "p, q = Split<split=[2,3]>(x)", until=12),
    Case(X2, "p, q = Split<axis=-1>(x, $[4,0])", since=13),
    Case(X2, "p, q, r = Split<num_outputs=3>(x)", since=18),
    Case(X1, "p, q, r, s = Split<num_outputs=4>(x)", since=18),
    Case(X1 + ", float[b,c] t", "s = Shape(t); p, q = Split(x, s)", since=13),
    Case(X2, "y = Tile(x, $[2,0])"),
    Case(X2 + ", float[c,d] t", "s = Shape(t); y = Tile(x, s)"),
    Case("float[n,c,h,w] x", "y = DepthToSpace<blocksize=2>(x)"),
    Case("float[n,c,h,w] x", "y = SpaceToDepth<blocksize=2>(x)"),
    Case(X3 + ", int64[d] lengths", "y = ReverseSequence(x, lengths)"),
    Case(X3, "y = CenterCropPad<axes=[-1,0]>(x, $[4,5])"),
    Case(X2 + ", float[c,d] t", "s = Shape(t); y = CenterCropPad(x, s)"),
]

SLICING = [
    Case(X2, "y = Slice<starts=[1,-3], ends=[-1,100]>(x)", until=9),
    Case(X2, "y = Slice<starts=[2], ends=[5], axes=[1]>(x)", until=9),
    *(
        Case(X2, f"y = Slice(x, $[{start}], $[{end}], $[1], $[{step}])", since=10)
        for start, end, step in [
            (1, MAX, 2),
            (-3, -1, 1),
            (5, 2, 1),
            (-1, -MAX, -1),
            (MAX, -MAX - 1, -3),
            (4, 0, -2),
            (-6, -8, -1),
            (0, MAX, MAX),
            (-2, MAX, -1),
        ]
    ),
    Case(X2, "y = Slice(x, $int32:[1,0], $int32:[2147483647,-2])", since=10),
    Case(
        X1 + ", float[b] s, float[c] e",
        "i = Shape(s); j = Shape(e); k = Sub(j, $4); y = Slice(x, i, k)",
        since=10,
    ),
    Case(X2, "y = Pad<pads=[1,0,2,3]>(x)", until=10),
    Case(X2, "y = Pad(x, $[1,-2,0,-1])", since=11),
    Case(X2, "y = Pad(x, $[1,2], , $[-1])", since=18),
    Case(X2, 'y = Pad<mode="reflect">(x, $[0,2,0,3])', since=11),
    Case(X3, 'y = Pad<mode="reflect">(x, $[1,1,0,0,1,0])', since=11, sizes=(1, 2)),
    Case(X2, 'y = Pad<mode="edge">(x, $[0,2,0,3])', since=11),
    Case(X2, 'y = Pad<mode="wrap">(x, $[0,1,0,1])', since=19),
]

INDEXING = [
    Case(X3, "y = Gather<axis=1>(x, $[[0,2],[1,1]])"),
    Case(X2, "y = Gather(x, $-3)", since=11),
    Case("float[5,b] x, int64[c,d] i", "y = Gather(x, i)"),
    Case(X2 + ", float[c] t", "n = Size(t); i = Range($0, n, $1); y = Gather(x, i)"),
    Case(
        X1 + ", float[b] s, float[c] t",
        "m = Size(s); n = Size(t); r = Range(m, n, $1); i = Mod(r, $5); y = Gather(x, i)",
    ),
    Case("float[3,b] x, int64[c,d] i", "y = GatherElements(x, i)"),
    Case(X2, "y = GatherElements<axis=1>(x, $[[0,3],[1,-2]])"),
    Case("float[2,3,a] x, int64[b,c,2] i", "y = GatherND(x, i)"),
    Case("float[a,3,b] x, int64[c,d,1] i", "y = GatherND<batch_dims=1>(x, i)", since=12),
    Case(X3, "y = GatherND(x, $[[0,3],[2,1]])"),
    Case("float[3,a] x, int64[b,c] i, float[d,c] u", "y = Scatter(x, i, u)", until=10),
    Case("float[3,a] x, int64[b,c] i, float[d,e] u", "y = ScatterElements(x, i, u)"),
    Case("float[3,a] x, int64[b,1] i, float[c,d] u", "y = ScatterND(x, i, u)"),
    Case(X2 + ", float[2] u", "y = ScatterND(x, $[[0,3],[2,1]], u)"),
    Case("int64[a,b] i", "y = OneHot<axis=1>(i, $5, $[0.0,1.0])"),
    Case("int64[a] i, float[b] t", "n = Size(t); y = OneHot(i, n, $[0,1])"),
]

SELECTION = [
    Case(X2, "y = NonZero(x)", open="y"),
    Case(X2 + ", bool[b] k", "y = Compress<axis=1>(x, k)", open="y"),
    Case(X2 + ", bool[b] k", "y = Compress(x, k)", open="y"),
    Case(X2, "y, first, back, counts = Unique(x)", open="y first counts"),
    Case(X2, "y, first, back, counts = Unique<axis=1>(x)", open="y first counts"),
    Case("float[a,b,4] x, float[c,2,d] s", "y = NonMaxSuppression(x, s, $[3], $[0.5])", open="y"),
]

GENERATOR = [
    Case("", "y = Constant<value=float[2,1] {1,2}>()"),
    *(
        Case("", f"y = Constant<value_{value}>()", since=12)
        for value in ("int=1", "ints=[1,2]", "float=1.0", "floats=[1.0]", 'strings=["a","b"]')
    ),
    Case(X2, "s = Shape(x); y = ConstantOfShape<value=int32[1] {7}>(s)"),
    Case(X2, "s = Shape(x); t = Sub(s, $3); y = ConstantOfShape(t)"),
    Case(X2, "y = EyeLike<dtype=7>(x)"),
    Case("", "y = RandomNormal<shape=[2,3]>()"),
    Case("", "y = RandomUniform<shape=[2,3], dtype=11>()"),
    Case(X2, "y = Multinomial<sample_size=3>(x)", until=21),
    Case("", "y = Range($0.0, $1.0, $0.3)"),
    *(
        Case(X1 + ", float[b] t", f"i = Size(x); j = Size(t); y = Range({bounds})")
        for bounds in ("i, j, $2", "i, j, $-3", "$1, i, j")
    ),
    Case(X1, "n = Size(x); f = Cast<to=1>(n); y = Range($0.5, f, $1.5)"),
]

CASES = [
    *ELEMENTWISE,
    *REDUCTION,
    *LINEAR,
    *RESHAPE,
    *REARRANGE,
    *SLICING,
    *INDEXING,
    *SELECTION,
    *GENERATOR,
]
