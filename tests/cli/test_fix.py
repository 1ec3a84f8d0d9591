"""Each rewrite of `fix`, checked by onnx.checker and against the original in ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime as ort
import pytest

from graph_text import all_nodes, build
from support import check, run, save_model

SIZES = {"n": 2, "s": 5, "p": 3, "h": 5, "w": 7}


def make(inputs, body, opset, functions=""):
    """A model whose outputs are the values of `body` that start with y."""
    model = build(inputs, body, opset, functions)
    outputs = [output for output in model.graph.output if output.name.startswith("y")]
    model.graph.ClearField("output")
    model.graph.output.extend(outputs)
    results = evaluate(model, feeds_for(model, SIZES))
    model.graph.ClearField("output")
    for name, array in results.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.output.append(
            onnx.helper.make_tensor_value_info(name, dtype, [None] * array.ndim)
        )
    return model


def feeds_for(model, sizes):
    """Inputs called ids are small and positive, and masks end in zeros."""
    rng = np.random.default_rng(0)
    feeds = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [sizes[d.dim_param] if d.dim_param else d.dim_value for d in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        if value.name == "mask":
            array = np.ones(shape)
            array[0, ..., 2:] = 0
        elif value.name == "ids":
            array = rng.integers(1, 4, shape)
        elif np.issubdtype(dtype, np.integer):
            array = rng.integers(-100, 100, shape)
        else:
            array = rng.standard_normal(shape) * 2
        feeds[value.name] = np.asarray(array > 0 if dtype == np.bool_ else array).astype(dtype)
    return feeds


def evaluate(model, feeds, optimize=False):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if not optimize:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = ort.InferenceSession(source, options)
    arrays = session.run(None, {i.name: feeds[i.name] for i in session.get_inputs()})
    return {o.name: array for o, array in zip(session.get_outputs(), arrays, strict=True)}


def fix(source, target, *flags, status=0):
    return run("fix", source, "--soc", "310P3", "-o", target, "--json", *flags, status=status)


def fixed(tmp_path, model, *flags, status=0, sizes=(SIZES,)):
    """The report and the new model, which is valid and agrees with the old."""
    target = tmp_path / "out.onnx"
    report = fix(save_model(model, tmp_path / "in.onnx"), target, *flags, status=status).json
    onnx.checker.check_model(target, full_check=True)
    for each in sizes:
        feeds = feeds_for(model, each)
        expected, got = evaluate(model, feeds), evaluate(target, feeds)
        assert list(got) == list(expected)
        for name, array in expected.items():
            assert (got[name].dtype, got[name].shape) == (array.dtype, array.shape)
            np.testing.assert_allclose(got[name] * 1.0, array * 1.0, rtol=1e-4, atol=1e-4)
    return report, onnx.load(target)


def ops(model):
    return [node.op_type for node in all_nodes(model.graph.node)]


def rules(report):
    return {rewrite["rule"] for rewrite in report["rewrites"]}


X = "float[n, 4, h, w] x"
T = "float[n, s, 8] x"
QKV = "float[n, 4, s, 2] q, float[n, 2, s, 2] k, float[n, 2, s, 2] v"
PACKED = f"{T}, float[8, 24] W, float[24] B"
NEAREST = 'y = Resize<nearest_mode="{}", coordinate_transformation_mode="{}">(x, , ${})'
BRANCH = (
    "y = If<then_branch = a () => (float[?, ?, ?] t) { t = Gelu(x) },"
    " else_branch = b () => (float[?, ?, ?] t) { t = Neg(x) }>(c)"
)
LOOP = (
    "d = Shape<start=1, end=2>(x); m = Squeeze(d); y, y2 = Loop<body = b (int64 i, bool c,"
    " float[?, ?, ?] a) => (bool e, float[?, ?, ?] r, float[?, ?, ?] z) { e = Identity(c)\n"
    " f = Cast<to=1>(i)\n g = Gelu(a)\n r = Add(g, f)\n z = Mul(r, x) }>(m, $bool:1, x)"
)

# Inputs, body and opset of models that ATC refuses or changes.
CASES = {
    "gelu": (T, 'y = Gelu(x); y2 = Gelu<approximate="tanh">(x)', 20),
    "rms": (f"{T}, float[8] g", "y = RMSNormalization<axis=2>(x, g)", 23),
    "group": (f"{X}, float[4] g", "y = GroupNormalization<num_groups=2>(x, g, g)", 21),
    "attention": (
        f"{QKV}, float[n, 2, p, 2] a",
        "y, y2, y3 = Attention<is_causal=1>(q, k, v, , a, a)",
        23,
    ),
    "attention-flat": (
        f"{T}, bool[s, s] mask",
        "y = Attention<q_num_heads=2, kv_num_heads=2, scale=0.3>(x, x, x, mask)",
        23,
    ),
    "rotary": (
        f"{T}, float[9, 1] a, float[9, 1] b, float[9, 2] c, int64[n, s] ids",
        "y = RotaryEmbedding<num_heads=2, rotary_embedding_dim=2>(x, a, b, ids);"
        "y2 = RotaryEmbedding<num_heads=2, interleaved=1>(x, c, c, ids);"
        "y3 = ms.RotaryEmbedding(x, ids, c, c); y4 = ms.RotaryEmbedding(x, $[2], c, c)",
        23,
    ),
    "reduce": (T, "y = ReduceL1(x, $[1]); y2 = ReduceL2<keepdims=0>(x, $[-1])", 19),
    "ms-gelu": (
        f"{T}, float[8] b",
        "y = ms.BiasGelu(x, b); y2 = ms.FastGelu(x, b); y3 = ms.QuickGelu(x);"
        "y4 = ms.FusedMatMul<transB=1, alpha=0.5>(x, x)",
        12,
    ),
    "ms-conv": (
        f"{X}, float[2, 4, 3, 3] k",
        'y = ms.FusedConv<activation="LeakyRelu", activation_params=[0.3]>(x, k)',
        14,
    ),
    "ms-gemm": (
        "float[s, 8] a, float[4, 8] b, float[4] c",
        'y = ms.FusedGemm<transB=1, alpha=0.5, activation="Relu">(a, b, c);'
        'y2 = ms.FusedGemm<transB=1, activation="HardSigmoid", activation_alpha=0.3,'
        " activation_beta=0.4>(a, b)",
        13,
    ),
    "ms-skip": (
        f"{T}, float[8] g, float[8] b",
        "y, a, c, y2 = ms.SkipLayerNormalization<epsilon=0.001>(x, x, g, b, g);"
        "y3 = ms.SkipSimplifiedLayerNormalization<epsilon=0.001>(x, y, g)",
        17,
    ),
    "ms-embed": (
        "int32[n, s] ids, int32[n, s] mask, float[9, 8] t, float[8] g, float[8, 24] W, float[24] B",
        "y, y2 = ms.EmbedLayerNormalization(ids, ids, t, t, t, g, g, mask);"
        "y3 = ms.Attention<num_heads=2>(y, W, B, y2)",
        14,
    ),
    "ms-attention": (
        f"{PACKED}, int32[n, s] mask, float[2, n, 2, p, 4] a",
        "y = ms.Attention<num_heads=2>(x, W, B, mask);"
        "y2, y3 = ms.Attention<num_heads=2, unidirectional=1>(x, W, B, , a);"
        "y4 = ms.MultiHeadAttention<num_heads=2>(x, y, x, B, mask)",
        14,
    ),
    "new-attributes": (
        f"{X}, float[n, 3, 3, 2] g, bool[n, s] b",
        'y = GridSample<mode="cubic">(x, g); y2 = Cast<to=10, saturate=1>(x);'
        "y3 = AveragePool<kernel_shape=[2, 2], dilations=[1, 1]>(x); y4 = ReduceMin(b, $[1]);"
        'y5 = Pad<mode="wrap">(x, $[0, 3, 0, 0, 0, 2, 0, 0])',
        21,
    ),
    "old": (
        X,
        'y = Upsample<mode="linear">(x, $[1.0, 1.0, 2.0, 2.0]); y2 = Clip<min=-1.0>(x);'
        "y3 = Slice<starts=[1], ends=[3], axes=[2]>(x); y4, y5 = TopK<k=2>(x);"
        "y6 = Pad<pads=[0, 0, 1, 0, 0, 0, 0, 2], value=3.0>(x)",
        9,
    ),
    "mod": ("int32[n, s] a", "y = Mod(a, $int32:7); y2 = Mod(a, $int32:[[-3], [5]])", 13),
    "nearest-shifted": (X, NEAREST.format("ceil", "asymmetric", [1.0, 1.0, 3.0, 2.0]), 13),
    "nearest-floor": (X, NEAREST.format("floor", "half_pixel", [1.0, 1.0, 2.0, 4.0]), 13),
    "nearest-fixed": (
        "float[1, 2, 5, 7] x",
        NEAREST.format("round_prefer_floor", "asymmetric", [1.0, 1.0, 1.7, 0.6]),
        13,
    ),
    "resize": (
        "float[1, 2, 9, 8] x",
        'y = Resize<mode="linear", antialias=1>(x, , , $[1, 2, 4, 3]);'
        'y2 = Resize<mode="linear", axes=[3, 2]>(x, , , $[11, 4])',
        18,
    ),
    "refused-attributes": (
        f"{X}, float[2, 4, 3, 3] k",
        "r = Round(x); y = ArgMax<axis=2, select_last_index=1>(r); y2 = Transpose(x);"
        'y3, i = MaxPool<kernel_shape=[2, 2], auto_pad="SAME_LOWER">(x); y4 = Conv(x, k)',
        13,
    ),
    "branch": (f"{T}, bool c", BRANCH, 20),
    "scan": (
        "float[n, 3] x, float[n] a",
        "y, y2 = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_input_directions=[1],"
        " scan_output_axes=[1], body = b (float[?] u, float[?] v) => (float[?] r, float[?] z)"
        " { r = Sub(v, u)\n z = Neg(r) }>(a, x)",
        16,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_what_atc_refuses_or_changes_is_replaced_by_an_equal_form(tmp_path, name):
    report, model = fixed(tmp_path, make(*CASES[name]))
    faults = {"unsupported-op", "unsupported-opset", "unsupported-attribute", "old-opset"}
    faults |= {"ignored-attribute", "missing-attribute"}
    assert faults & {d["code"] for d in report["before"]["diagnostics"]}
    assert not faults & {d["code"] for d in report["after"]["diagnostics"]}
    assert all(rewrite["exact"] for rewrite in report["rewrites"])
    assert [(o.domain, 11 <= o.version <= 18) for o in model.opset_import] == [("", True)]
    assert report["after"] == check(tmp_path / "out.onnx").json


def test_functions_are_inlined_with_their_attributes(tmp_path):
    header = '<domain: "local", opset_import: ["": 20, "local": 1]>'
    functions = (
        f"{header} Inner<a: float = 0.5>(u) => (v) {{ t = LeakyRelu<alpha: float = @a>(u)\n"
        f"v = Gelu(t) }}\n{header} Outer<b>(u) => (v) {{ t = local.Inner<a: float = @b>(u)\n"
        "v = local.Inner(t) }"
    )
    report, model = fixed(tmp_path, make(T, "y = local.Outer<b=3.0>(x)", 20, functions))
    assert not model.functions
    assert rules(report) == {"inline-function", "decompose", "lower-opset", "drop-opset-import"}


def test_a_loop_is_unrolled_only_once_its_turns_are_fixed(tmp_path):
    model = make(T, LOOP, 20)
    report, new = fixed(tmp_path, model, status=1, sizes=(SIZES, {"n": 1, "s": 2}))
    assert [(u["op"], "--dims" in u["reason"]) for u in report["unfixed"]] == [("Loop", True)]
    assert "Gelu" not in ops(new)
    report, new = fixed(tmp_path, model, "--dims", "s=5")
    assert "Loop" not in ops(new)
    assert ops(new).count("Erf") == 5


def test_dims_fix_the_inputs_and_fold_the_shape_arithmetic(tmp_path):
    body = "d = Shape(x); a = Slice(d, $[0], $[1]); b = Concat<axis=0>(a, $[-1]); y = Reshape(x, b)"
    _, model = fixed(tmp_path, make(T, body, 13), "--dims", "n=2,s=5")
    assert ops(model) == ["Constant", "Reshape"]
    for value, dims in ((model.graph.input[0], [2, 5, 8]), (model.graph.output[0], [2, 40])):
        assert [d.dim_value for d in value.type.tensor_type.shape.dim] == dims


def test_folding_keeps_an_empty_size_working(tmp_path):
    body = "d = Shape(x); a = Gather(d, $1); c = Greater(a, $0); " + BRANCH
    fixed(tmp_path, make(T, body, 20), "--dims", "n=2", sizes=(SIZES, {"n": 2, "s": 0}))


def test_int64_is_narrowed_only_where_ranges_prove_it_safe(tmp_path):
    body = "d = Shape(x); m = Gather(d, $1); r = Range($0, m, $1); a = Neg(r); y = Abs(a)"
    model = make(T, body, 13)
    report, _ = fixed(tmp_path, model)
    assert not report["rewrites"]
    assert [u["op"] for u in report["unfixed"] if "not proven" in u["reason"]] == ["Neg", "Abs"]
    report, _ = fixed(tmp_path, model, "--range", "s=1..3000000000")
    assert not report["rewrites"]
    report, new = fixed(tmp_path, model, "--range", "s=1..512")
    assert rules(report) == {"narrow-int64"}
    assert not report["unfixed"]
    assert ops(new).count("Cast") == 2


@pytest.mark.parametrize("factors", [(2, 2), (3, 1), (16, 5)])
def test_bilinear_upsampling_becomes_a_depthwise_convolution(tmp_path, factors):
    body = f'y = Resize<mode="linear">(x, , ${[1.0, 1.0, *map(float, factors)]})'
    sizes = (SIZES, {"n": 1, "h": 1, "w": 2})
    _, model = fixed(tmp_path, make(X, body, 13), "--avoid", "Resize:linear", sizes=sizes)
    assert set(ops(model)) == {"Constant", "Resize", "Pad", "Conv"}
    assert b"linear" not in model.SerializeToString()


@pytest.mark.parametrize("mode", ["linear", "cubic", "nearest"])
@pytest.mark.parametrize("transform", ["half_pixel", "align_corners", "asymmetric"])
def test_any_other_resize_can_be_avoided_at_fixed_sizes(tmp_path, mode, transform):
    attributes = f'mode="{mode}", coordinate_transformation_mode="{transform}"'
    model = make(X, f"y = Resize<{attributes}>(x, , , $[2, 4, 12, 4])", 13)
    report, _ = fixed(tmp_path, model, "--avoid", "Resize")
    assert "not-avoided" in [d["code"] for d in report["diagnostics"]]
    _, new = fixed(tmp_path, model, "--avoid", "Resize", "--dims", "n=2,h=5,w=7")
    assert "Resize" not in ops(new)


def test_operators_that_atc_takes_are_decomposed_only_on_request(tmp_path):
    unary = "Celu Elu HardSigmoid HardSwish LeakyRelu Mish Reciprocal Selu Softplus Softsign"
    calls = dict.fromkeys([*unary.split(), "ThresholdedRelu", "ReduceSumSquare"], "x")
    calls |= {"PRelu": "x, x", "Mean": "x, x, y0", "InstanceNormalization": "x, g, g"}
    calls |= {"LayerNormalization": "x, b, b", "IsNaN": "root"}
    body = ";".join(f"y{i} = {op}({inputs})" for i, (op, inputs) in enumerate(calls.items()))
    model = make(f"{X}, float[4] g, float[w] b", "root = Sqrt(x);" + body, 18)
    assert not fixed(tmp_path, model)[0]["rewrites"]
    _, new = fixed(tmp_path, model, "--avoid", ",".join(calls))
    assert not set(ops(new)) & set(calls)


def test_float64_is_narrowed_only_on_request_and_labelled(tmp_path):
    model = make(
        T, "a = Cast<to=11>(x); b = Mul(a, $float64:0.1); c = Exp(b); y = Cast<to=1>(c)", 13
    )
    assert not fixed(tmp_path, model)[0]["rewrites"]
    report, _ = fixed(tmp_path, model, "--float64-to-float32")
    assert {(r["rule"], r["exact"]) for r in report["rewrites"]} == {("float64-to-float32", False)}
    assert "approximate" in [d["code"] for d in report["diagnostics"]]
    assert not report["unfixed"]


def test_one_node_without_an_older_form_keeps_the_opset(tmp_path):
    model = make(X, "a = Gelu(x); y = AveragePool<kernel_shape=[2, 2], dilations=[2, 2]>(a)", 20)
    report, new = fixed(tmp_path, model, status=1)
    assert new.opset_import[0].version == 20
    assert [(u["code"], u["node"]) for u in report["unfixed"]] == [
        ("unsupported-opset", "AveragePool@y")
    ]
    text = run("fix", tmp_path / "in.onnx", "--soc", "310P3", "-o", tmp_path / "b.onnx").stdout
    assert "no dilated AveragePool" in text
    assert "before" in text


def test_a_model_of_fusions_alone_gains_the_standard_import(tmp_path):
    model = make(T, "y = ms.Gelu(x)", 17)
    del model.opset_import[0]
    assert [(o.domain, o.version) for o in fixed(tmp_path, model)[1].opset_import] == [("", 18)]


def test_an_illegal_size_writes_nothing_and_names_a_legal_one(tmp_path):
    source = save_model(make(T, "y = Reshape(x, $[-1, 80])", 13), tmp_path / "in.onnx")
    report = fix(source, tmp_path / "out.onnx", "--dims", "n=1,s=9", status=1).json
    assert "s=10" in report["diagnostics"][0]["hint"]
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize("name", ["attention", "ms-attention"])
def test_decomposed_attention_takes_an_empty_cache(tmp_path, name):
    fixed(tmp_path, make(*CASES[name]), sizes=({**SIZES, "p": 0},))
