"""Cases for the layers of neural networks, and for signals and text."""

from rule_cases import Case

LINE = "float[n,c,w] x"
IMAGE = "float[n,c,h,w] x"
PLANE = "float[1,2,h,w] x"
X3 = "float[a,b,c] x"
WIDE = (0, 1, 2, 3, 5, 7, 10, 13, 20, 30, 90)

PADDINGS = [
    "strides=[2,3], pads=[1,0,2,1]",
    'strides=[2,3], auto_pad="SAME_UPPER"',
    'strides=[2,1], auto_pad="SAME_LOWER"',
    'strides=[3,2], auto_pad="VALID"',
]

WINDOW = [
    *(Case(PLANE + ", float[4,2,3,2] k", f"y = Conv<{how}>(x, k)") for how in PADDINGS),
    *(Case(PLANE + ", float[2,3,3,4] k", f"y = ConvTranspose<{how}>(x, k)") for how in PADDINGS),
    *(
        Case(PLANE, f"y = {op}<kernel_shape=[3,3], {how}>(x)")
        for op in ("MaxPool", "AveragePool", "LpPool")
        for how in PADDINGS
    ),
    Case(LINE + ", float[6,2,3] k, float[m] b", "y = Conv<group=2, dilations=[2]>(x, k, b)"),
    Case("float[n,2,w] x, float[m,2,s] k", "y = Conv(x, k)"),
    Case("float[1,1,d,h,w] x, float[2,1,1,2,3] k", "y = Conv<strides=[2,2,2]>(x, k)"),
    Case(
        LINE + ", float[4,3,2] k, float[m] b",
        "y = ConvTranspose<group=2, strides=[3], dilations=[2], output_padding=[1]>(x, k, b)",
    ),
    Case(
        "float[n,1,3] x, float[1,2,3] k", "y = ConvTranspose<strides=[2], output_shape=[6]>(x, k)"
    ),
    Case(LINE, "y, i = MaxPool<kernel_shape=[2], strides=[2]>(x)", since=8),
    Case(LINE, "y = MaxPool<kernel_shape=[3], dilations=[2], pads=[1,1]>(x)", since=10),
    *(
        Case(LINE, f"y = {op}<kernel_shape=[{k}], strides=[{s}], pads={p}, ceil_mode=1>(x)", since)
        for op, since in (("MaxPool", 10), ("AveragePool", 10), ("LpPool", 18))
        for k, s, p in ((3, 2, [0, 0]), (2, 2, [1, 1]), (1, 3, [0, 0]))
    ),
    Case(LINE, "y = AveragePool<kernel_shape=[2], dilations=[3]>(x)", since=19),
    *(Case(IMAGE, f"y = Global{kind}Pool(x)") for kind in ("Average", "Max")),
    Case(IMAGE, "y = GlobalLpPool(x)", until=21),
    Case(LINE + ", int64[n,c,v] i", "y = MaxUnpool<kernel_shape=[2], strides=[2]>(x, i)"),
    Case(
        "float[1,1,2] x, int64[1,1,2] i",
        "y = MaxUnpool<kernel_shape=[2], strides=[2]>(x, i, $[1,1,5])",
    ),
    Case(
        "float[n,1,h,3] x, float[2,1,2,2] k, float[n,8,p,2] offset",
        "y = DeformConv(x, k, offset)",
        sizes=(1, 2, 3, 4),
    ),
    # ONNX Runtime's Col2Im checks nothing, so it overruns its input or spins.
    Case("float[n,c,l] x", "y = Col2Im(x, $[3,4], $[2,2])", reference=True, sizes=(1, 4, 6, 8)),
    Case(
        "float[1,4,l] x, float[h,w] t",
        "s = Shape(t); y = Col2Im<strides=[2,2], pads=[1,0,1,0]>(x, s, $[2,2])",
        reference=True,
        sizes=(2, 3, 4, 5, 6),
    ),
]

RESIZE = [
    Case(PLANE, "y = Upsample<scales=[1.0,1.0,2.0,1.3]>(x)", until=8, sizes=WIDE),
    Case(PLANE, "y = Upsample(x, $[1.0,1.0,1.5,3.0])", since=9, until=9, sizes=WIDE),
    Case(PLANE, "y = Resize(x, $[1.0,1.0,0.7,1.3])", until=10, sizes=WIDE),
    Case(PLANE, "y = Resize(x, $float32:[], $[1.0,1.0,0.7,1.3])", since=11, sizes=WIDE),
    Case(PLANE, "y = Resize(x, $float32:[], $float32:[], $[1,2,5,7])", since=11),
    Case(PLANE + ", float[1,2,p,q] t", "s = Shape(t); y = Resize(x, , , s)", since=13),
    Case("float[3] x, float[p] t", "s = Shape(t); y = Resize(x, , , s)", since=13),
    Case(PLANE, "y = Resize<axes=[3,2]>(x, , $[0.5,2.0])", since=18),
    *(
        Case(
            PLANE,
            f'y = Resize<axes=[2,3], keep_aspect_ratio_policy="{policy}">(x, , , $[7,9])',
            since=18,
            sizes=WIDE[1:],
        )
        for policy in ("not_larger", "not_smaller")
    ),
    Case(IMAGE + ", float[m,p,q,2] grid", "y = GridSample(x, grid)"),
    Case("float[n,2,3,3,3] x, float[n,p,q,2,k] grid", "y = GridSample(x, grid)", since=20),
    Case("float[n,2,3] theta, float[n,2,h,w] t", "s = Shape(t); y = AffineGrid(theta, s)"),
    Case("float[2,3,4] theta", "y = AffineGrid(theta, $[2,1,3,4,5])"),
    Case(
        "float[1,c,4,4] x, float[r,k] rois, int64[m] i",
        "y = RoiAlign<output_height=2, output_width=3>(x, rois, i)",
    ),
    Case(
        "float[2,c,4,4] x, float[r,k] rois", "y = MaxRoiPool<pooled_shape=[2,3]>(x, rois)", until=21
    ),
]

STATISTICS = ", float[k] s, float[k] b, float[k] m, float[k] v"
NORMALIZATION = [
    Case(LINE + STATISTICS, "y = BatchNormalization(x, s, b, m, v)"),
    Case(
        LINE + STATISTICS.replace("[k]", "[k,l]"),
        "y = BatchNormalization<spatial=0>(x, s, b, m, v)",
        until=8,
    ),
    Case(LINE + STATISTICS, "y, p, q, r, t = BatchNormalization(x, s, b, m, v)", 9, 13),
    Case(LINE + STATISTICS, "y, p, q = BatchNormalization<training_mode=1>(x, s, b, m, v)", 14),
    Case(LINE + ", float[k] s, float[l] b", "y = InstanceNormalization(x, s, b)"),
    Case(X3 + ", float[k] s, float[k] t", "y, mean, inv = LayerNormalization(x, s, t)"),
    Case(X3 + ", float[k,l] s", "y, mean, inv = LayerNormalization<axis=1>(x, s)"),
    Case(X3 + ", float[k] s", "y = SimplifiedLayerNormalization(x, s)"),
    Case(X3 + ", float[k] s", "y = RMSNormalization(x, s)"),
    Case(LINE + ", float[k] s, float[k] b", "y = GroupNormalization<num_groups=2>(x, s, b)"),
    Case(X3, "y = LpNormalization<axis=1>(x)"),
    Case(IMAGE, "y = MeanVarianceNormalization(x)"),
    Case(IMAGE, "y = LRN<size=3>(x)"),
    *(Case(X3, f"y = {op}(x)") for op in ("Softmax", "LogSoftmax", "Hardmax")),
    Case(X3, "y = Dropout(x)", until=9),
    Case(X3, "y, mask = Dropout(x)", since=10),
    Case(X3, "y, mask = Dropout(x, $0.5, $bool:1)", since=12),
    Case("float[a,3,b] x, int64[c,d] t", 'y = NegativeLogLikelihoodLoss<reduction="none">(x, t)'),
    Case("float[a,3] x, int64[a] t, float[3] w", "y = NegativeLogLikelihoodLoss(x, t, w)"),
    Case("float[a,3,b] x, int64[c,d] t", "y, log = SoftmaxCrossEntropyLoss(x, t)"),
]

RECURRENT = [
    *(
        Case(
            f"float[s,n,k] x, float[2,{rows},3] w, float[2,{rows},2] r, float[2,m,2] h0",
            f'{call}<hidden_size=2, direction="bidirectional">(x, w, r, , , h0)',
        )
        for call, rows in (("y, h = RNN", 2), ("y, h = GRU", 6), ("y, h, c = LSTM", 8))
    ),
    Case(
        "float[s,n,3] x, float[1,4,3] w, float[1,4,1] r, float[1,k] b, float[1,m,1] c0,"
        " float[1,l] p",
        "y, h, c = LSTM<hidden_size=1>(x, w, r, b, , , c0, p)",
        sizes=(1, 3, 8),
    ),
    Case(
        "float[s,n,3] x, float[1,2,3] w, float[1,2,2] r",
        "y = RNN<hidden_size=2>(x, w, r, , $int32:[3,1])",
    ),
]

POSITIVE = (1, 2, 3, 4, 6, 8)
ATTENTION = [
    Case(
        "float[n,4,s,8] q, float[n,g,t,8] k, float[n,g,u,6] v",
        "y = Attention(q, k, v)",
        sizes=POSITIVE,
    ),
    Case(
        "float[n,s,16] q, float[n,t,8] k, float[n,t,6] v, float[n,2,p,4] pk, float[n,2,r,3] pv",
        "y, ck, cv, qk = Attention<q_num_heads=4, kv_num_heads=2>(q, k, v, , pk, pv)",
        sizes=POSITIVE,
    ),
    Case(
        "float[2,2,s,4] q, float[2,2,t,4] k, bool[n,1,s,t] mask",
        "y = Attention(q, k, k, mask)",
        sizes=POSITIVE,
    ),
    Case(
        "float[n,2,s,4] x, float[9,k] cos, int64[m,t] ids",
        "y = RotaryEmbedding(x, cos, cos, ids)",
        sizes=POSITIVE,
    ),
    Case(
        "float[n,s,12] x, float[n,t,k] cos",
        "y = RotaryEmbedding<num_heads=2, rotary_embedding_dim=4>(x, cos, cos)",
        sizes=POSITIVE,
    ),
    Case(
        "float[n,t,8] q, float[n,t,4] k, float[n,t,6] v, float[n,2,2,3] past, float[n,t,d] decay,"
        " float[n,t,e] beta",
        "y, state = LinearAttention<q_num_heads=4, kv_num_heads=2>(q, k, v, past, decay, beta)",
        sizes=POSITIVE,
    ),
    Case(
        LINE + ", float[c,1,k] weights, float[c] b, float[n,c,p] past",
        "y, state = CausalConvWithState(x, weights, b, past)",
        sizes=POSITIVE,
    ),
    Case(
        "float[n,2,m,3] cache, float[n,2,s,3] update, int64[n] at",
        "y = TensorScatter(cache, update, at)",
        sizes=POSITIVE,
    ),
]

U8 = "$0.5, $uint8:0"
QUANTIZATION = [
    Case(X3, "y = QuantizeLinear(x, $0.5)"),
    Case(X3, "y = QuantizeLinear(x, $[0.5,0.5,0.5], $int8:[0,0,0])", since=13),
    Case(X3, "y = QuantizeLinear<output_dtype=3>(x, $0.5)", since=21),
    Case("float[a,b] x, float[c,d] s", "y = QuantizeLinear<block_size=2>(x, s)", since=21),
    Case("uint8[a,b] x", f"y = DequantizeLinear(x, {U8})"),
    Case("int8[a,b] x", "y = DequantizeLinear<axis=0>(x, $[0.5,0.5])", since=13),
    Case("int8[a,b] x, float16 s", "y = DequantizeLinear(x, s)", since=19),
    Case("int8[a,b] x, float[c,d] s", "y = DequantizeLinear<block_size=3>(x, s)", since=21),
    Case(X3, "y, scale, zero = DynamicQuantizeLinear(x)"),
    Case(
        "uint8[n,c,h,w] x, uint8[4,2,3,3] k, int32[m] b",
        f"y = QLinearConv<strides=[2,2]>(x, {U8}, k, {U8}, {U8}, b)",
    ),
    Case("uint8[n,c,h,w] x, uint8[4,2,3,3] k", "y = ConvInteger<pads=[1,1,0,0]>(x, k, $uint8:1)"),
    Case("uint8[a,b,c] x, uint8[d,e] k", f"y = QLinearMatMul(x, {U8}, k, {U8}, {U8})"),
    Case("uint8[a,b] x, int8[c,d] k, int8[e] zero", "y = MatMulInteger(x, k, , zero)"),
]

SIGNAL = [
    Case("float[n,s,k] x", "y = DFT(x)"),
    Case("float[n,s,t,1] x", "y = DFT<onesided=1>(x)"),
    Case("float[n,s,t,2] x", "y = DFT<axis=2, inverse=1>(x, $5)", until=19),
    Case("float[n,s,t,1] x", "y = DFT<onesided=1>(x, $6, $0)", since=20),
    Case("float[n,s,2] x", "y = DFT<onesided=1, inverse=1>(x)", reference=True),
    Case("float[n,s,1] x, float[k] window", "y = STFT(x, $2, window)"),
    Case("float[n,s,2] x", "y = STFT<onesided=0>(x, $3, , $4)"),
    Case("float[n,s] x, float[k] window", "y = STFT(x, $2, window, $4)"),
    *(
        Case("float[a] x", f"n = Size(x); y = {name}Window<output_datatype=11>(n)")
        for name in ("Blackman", "Hamming", "Hann")
    ),
    Case(
        "float[a] x, float[b] t",
        "m = Size(x); n = Size(t); y = MelWeightMatrix(m, n, $8000, $0.0, $2000.0)",
    ),
]

TEXT = [
    Case("string[a,b] x, string[c] y", "z = StringConcat(x, y)"),
    Case("string[a,b] x", "y, counts = StringSplit<maxsplit=1>(x)", open="y"),
    Case("string[1,b] x", 'y = StringNormalizer<locale="C", is_case_sensitive=1>(x)'),
    Case("string[a] x", 'y = StringNormalizer<locale="C", stopwords=["a"]>(x)', open="y"),
    Case("string[a,b] x", 'y = RegexFullMatch<pattern="a">(x)'),
    *(
        Case(
            f"int64[{dims}] x",
            'y = TfIdfVectorizer<mode="TF", min_gram_length=1, max_gram_length=1, max_skip_count=0,'
            " ngram_counts=[0], ngram_indexes=[4,1], pool_int64s=[0,7]>(x)",
        )
        for dims in ("a", "a,b")
    ),
]

CASES = [
    *WINDOW,
    *RESIZE,
    *NORMALIZATION,
    *RECURRENT,
    *ATTENTION,
    *QUANTIZATION,
    *SIGNAL,
    *TEXT,
]
