"""Cases for the com.microsoft operators that ONNX Runtime can run on a CPU."""

from functools import partial

import rule_cases

# These kernels mostly do not expect empty tensors.
Case = partial(rule_cases.Case, since=17, until=17, sizes=(1, 2, 3, 4, 5, 6, 8))

X3 = "float[a,b,c] x"
U8 = "$0.5, $uint8:0"
PROJECTED = "float[n,s,c] x, float[4,12] w, float[12] b"
QKV = "float[n,s,8] q, float[m,t,8] k, float[m,u,4] v"
TOTAL = "size = Size(clock); total = Cast<to=6>(size); "
TABLES = "float[9,4] words, float[5,4] places, float[4] g"

ATTENTION = [
    Case(PROJECTED, "y = ms.Attention<num_heads=2>(x, w, b)"),
    *(
        Case(f"{PROJECTED}, int32[{dims}] mask", "y = ms.Attention<num_heads=2>(x, w, b, mask)")
        for dims in ("m", "m,t", "m,t,u")
    ),
    Case(
        PROJECTED + ", float[2,m,2,p,2] past",
        "y, present = ms.Attention<num_heads=2, unidirectional=1>(x, w, b, , past)",
    ),
    Case(
        "float[n,s,4] x, float[4,14] w, float[14] b, float[m,h,s,t] bias",
        "y = ms.Attention<num_heads=2, qkv_hidden_sizes=[4,4,6]>(x, w, b, , , bias)",
    ),
    Case(
        "uint8[n,s,c] x, uint8[4,12] w, float[12] b, float[2,n,2,p,2] past",
        "y, present = ms.QAttention<num_heads=2>(x, w, b, $0.5, $0.5, , $uint8:0, $uint8:0, past)",
    ),
    Case(QKV + ", float[20] b", "y = ms.MultiHeadAttention<num_heads=2>(q, k, v, b)"),
    Case(
        "float[n,s,8] q, float[n,t,8] k, int32[m,u] mask",
        "y = ms.MultiHeadAttention<num_heads=2>(q, k, k, , mask)",
    ),
    Case("float[n,s,8] q, float[n,h,t,d] k", "y = ms.MultiHeadAttention<num_heads=2>(q, k, k)"),
    Case(
        "float[n,s,8] q, float[m,2,p,4] pk, float[m,2,r,4] pv",
        "y, ck, cv = ms.MultiHeadAttention<num_heads=2>(q, q, q, , , , pk, pv)",
    ),
    Case(
        "float[n,s,8] q, float[n,2,5,4] past",
        "y, ck, cv = ms.DecoderMaskedMultiHeadAttention<num_heads=2, past_present_share_buffer=1>"
        "(q, q, q, , , past, past, $int32:[2])",
    ),
    Case(
        "float[1,s,32] q, float[1,s,16] k, float[1,2,p,8] past, float[t] clock",
        TOTAL + "last = Sub(total, $int32:[1]); y, ck, cv ="
        " ms.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, k, k, past, past, last, total)",
    ),
    Case(
        "float[1,s,64] q, float[1,s] clock, float[r,8] cos",
        TOTAL + "last = Sub(total, $int32:[1]); y, ck, cv = ms.GroupQueryAttention"
        "<num_heads=2, kv_num_heads=1, do_rotary=1>(q, , , , , last, total, cos, cos)",
    ),
]

EMBEDDING = [
    Case(
        f"int32[n,s] ids, int32[m,t] mask, {TABLES}",
        "y, index, sum = ms.EmbedLayerNormalization(ids, , words, places, , g, g, mask)",
    ),
    Case(
        f"int32[n,s] ids, int32[m,t] at, {TABLES}",
        "y, index = ms.EmbedLayerNormalization(ids, ids, words, places, words, g, g, , at)",
    ),
    Case(
        "int32[n,s] ids, " + TABLES.replace("float", "uint8"),
        "y, index = ms.QEmbedLayerNormalization(ids, , words, places, , g, g, ,"
        " $0.5, $0.5, , $0.5, $0.5, $uint8:0, $uint8:0, , $uint8:0, $uint8:0)",
    ),
    Case(
        "float[n,s,8] x, int64[m,t] at, float[5,2] cos", "y = ms.RotaryEmbedding(x, at, cos, cos)"
    ),
    Case("float[n,2,s,4] x, float[r,2] cos", "y = ms.RotaryEmbedding(x, $[0], cos, cos)"),
]

FUSED = [
    Case(X3, "y = ms.Gelu(x)"),
    Case(X3, "y = ms.QuickGelu(x)"),
    Case(X3 + ", float[k] t", "y = ms.BiasGelu(x, t)"),
    Case(X3 + ", float[k] t", "y = ms.FastGelu(x, t)"),
    Case(
        X3 + ", float[d,e,c] skip, float[k] g",
        "y, , , sum = ms.SkipLayerNormalization(x, skip, g, g, g)",
    ),
    Case(
        X3 + ", float[d,e] skip, float[c] g", "y = ms.SkipSimplifiedLayerNormalization(x, skip, g)"
    ),
    Case(
        "float[n,c,h,5] x, float[4,2,3,3] k, float[4] b, float[n,4,p,2] z",
        'y = ms.FusedConv<activation="Relu", strides=[2,2]>(x, k, b, z)',
    ),
    Case("uint8[n,h,w,c] x", "y = ms.NhwcMaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)"),
    Case(
        "float[a,b] x, float[c,d] w, float[e] t",
        'y = ms.FusedGemm<activation="Relu", transB=1>(x, w, t)',
    ),
    *(
        Case(X3 + ", float[d,e,f] w", f"y = ms.{op}(x, w)")
        for op in (
            "TransposeMatMul<transA=1>",
            "FusedMatMul<transB=1>",
            "FusedMatMul<transBatchA=1, transA=1>",
            "FusedMatMul<transBatchB=1>",
        )
    ),
    Case(
        "float[n,s,4] x, float[t,2] router, float[2,8,4] up, float[2,4,4] down",
        'y = ms.MoE<k=1, activation_type="swiglu", swiglu_fusion=1>(x, router, up, , down)',
    ),
    Case(X3, "y = ms.UnfoldTensor<dim=1, size=3, step=2>(x)"),
    Case("float[a,b] x", "y = ms.DynamicTimeWarping(x)", open="y"),
]

QUANTIZATION = [
    Case(X3, "y = ms.QuantizeLinear(x, $0.5, $int16:0)"),
    Case("uint8[a,b] x", "y = ms.DequantizeLinear<axis=1>(x, $[0.5,0.5], $uint8:[0,0])"),
    *(
        Case("uint8[a,b,c] x", f"y = ms.QLinear{op}(x, {U8}, {U8})")
        for op in (
            "Sigmoid",
            "LeakyRelu",
            "Softmax<opset=13>",
            "GlobalAveragePool",
            "GlobalAveragePool<channels_last=1>",
            "AveragePool<kernel_shape=[3], strides=[2], pads=[1,1]>",
            "AveragePool<kernel_shape=[2], pads=[1,0], channels_last=1>",
        )
    ),
    *(
        Case("uint8[a,b] x, uint8[c,1,d] w", f"y = ms.QLinear{op}(x, {U8}, w, {U8}, {U8})")
        for op in ("Add", "Mul")
    ),
    Case(
        "bool[a,1] k, uint8[b,c] x, uint8[d] w", f"y = ms.QLinearWhere(k, x, {U8}, w, {U8}, {U8})"
    ),
    Case("uint8[a,b] x, uint8[c,d] w", f"y = ms.QLinearConcat<axis=1>({U8}, x, {U8}, w, {U8})"),
    Case(
        "uint8[n,h,w,c] x, uint8[4,2,3,3] k",
        f"y = ms.QLinearConv<channels_last=1>(x, {U8}, k, {U8}, {U8})",
    ),
    Case("uint8[a,b] x, uint8[c,d] w", f"y = ms.QGemm<transB=1>(x, {U8}, w, {U8})"),
    Case("uint8[a,b] x, uint8[c,d] w, int32[e] t", f"y = ms.QGemm(x, {U8}, w, {U8}, t, {U8})"),
    Case(X3 + ", int8[d,e] w, float[e] t", "y = ms.DynamicQuantizeMatMul(x, w, $0.5, , t)"),
    Case("uint8[a,b,c] x, int8[d,e] w", "y = ms.MatMulIntegerToFloat(x, w, $0.5, $0.5)"),
    Case(
        X3 + ", uint8[3,1,8] w, float[3] s",
        "y = ms.MatMulNBits<K=16, N=3, bits=4, block_size=16>(x, w, s)",
        sizes=(1, 2, 16),
    ),
    Case(
        X3 + ", uint8[24] w, float[3] s",
        "y = ms.MatMulBnb4<K=16, N=3, block_size=16, quant_type=1>(x, w, s)",
        sizes=(1, 2, 16),
    ),
    Case(
        "uint8[5,16] w, int64[a,b] i, float[5,2] s",
        "y = ms.GatherBlockQuantized<block_size=16>(w, i, s)",
    ),
    Case(
        "float[s,n,k] x, uint8[1,3,8] w, uint8[1,2,8] r",
        "y, h, c = ms.DynamicQuantizeLSTM<hidden_size=2>"
        "(x, w, r, , , , , , $[0.5], $uint8:[0], $[0.5], $uint8:[0])",
    ),
]

CASES = [*ATTENTION, *EMBEDDING, *FUSED, *QUANTIZATION]
