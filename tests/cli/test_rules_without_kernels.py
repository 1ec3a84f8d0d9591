"""Operators that nothing here can run, against the shapes that their specifications give."""

from collections.abc import Callable
from pathlib import Path

import pytest

from compare import broken_constraint, first_error
from formula import evaluate
from graph_text import build
from support import infer

SIZES = {"n": 2, "s": 8, "t": 5, "c": 6}
PACKING = "int32[n,s] offsets, int32[3] sums"
PROJECTION = "float[6,12] w, float[12] b"
SEARCH = "eos_token_id=1, pad_token_id=0"

# Inputs, node, the shapes of its outputs at SIZES, and a change of sizes that it must refuse.
CASES = [
    ("int8[n] x", "y = DequantizeLinear<output_dtype=10>(x, $0.5)", [[2]], {}),
    (
        "float[n,s,c] x, float[1,12,6] w, float[1,12,3] r",
        "y, h, cell = LSTM<layout=1>(x, w, r)",
        [[2, 8, 1, 3], [2, 1, 3], [2, 1, 3]],
        {"c": 5},
    ),
    ("uint8[n] x", 'y = ImageDecoder<pixel_format="Grayscale">(x)', [[None, None, 1]], {}),
    ("float[n,s,c] x, float[6] b", "y = ms.BiasAdd(x, b, x)", [[2, 8, 6]], {"c": 5}),
    ("float[n,s,c] x, float[c] b", "y = ms.BiasSplitGelu(x, b)", [[2, 8, 3]], {"c": 5}),
    ("float[n,s] x", "y = ms.BiasSoftmax<is_inner_broadcast=0>(x, x)", [[2, 8]], {}),
    ("float[n,c] x, float[6] b", "y, m = ms.BiasDropout(x, b, x)", [[2, 6], [2, 6]], {"c": 5}),
    ("float[n,s,c] x, " + PROJECTION, "y = ms.GemmFastGelu(x, w, b)", [[2, 8, 12]], {"c": 5}),
    ("float[n,c] x, float[3,6] w", "y = ms.GemmFloat8<transB=1>(x, w)", [[2, 3]], {"c": 5}),
    (
        "float[c,n] x, float[6,3] w",
        "y = ms.FusedMatMulActivation<transA=1>(x, w)",
        [[2, 3]],
        {"c": 5},
    ),
    (
        "float[n,s,t,c] x, float[c] g",
        "y = ms.GroupNorm<groups=3, activation=0>(x, g, g)",
        [[2, 8, 5, 6]],
        {"c": 4},
    ),
    (
        "float[n,s,t,c] x, float[c] g, float[2,c] skip",
        "y, sum = ms.SkipGroupNorm<groups=3, activation=0>(x, g, g, skip)",
        [[2, 8, 5, 6], [2, 8, 5, 6]],
        {"n": 3},
    ),
    ("float[n,s,t,c] x, float[4,3,2,6] w", "y = ms.NhwcConv(x, w)", [[2, 6, 4, 4]], {"s": 2}),
    ("float[n,s,t,c] x, float[4,6,3,2] w", "y = ms.NhwcFusedConv(x, w)", [[2, 6, 4, 4]], {"c": 3}),
    (
        "float[n,s,c] x, float[16,3] router, uint8[3,4,3] w, float[3,4] scale",
        "y = ms.QMoE(x, router, w, scale, , w, scale)",
        [[2, 8, 6]],
        {"s": 7},
    ),
    (
        "float[n,s,c] x, int32[2] counts",
        "y, offsets, sums, most = ms.RemovePadding(x, counts)",
        [[None, 6], [2, 8], [3], [1]],
        {"n": 3},
    ),
    ("float[t,c] x, " + PACKING, "y = ms.RestorePadding(x, offsets)", [[2, 8, 6]], {}),
    (
        f"float[t,c] x, {PROJECTION}, {PACKING}",
        "y = ms.PackedAttention<num_heads=2>(x, w, b, offsets, sums)",
        [[5, 4]],
        {"n": 3},
    ),
    (
        "float[t,c] q, float[t,4] v, " + PACKING,
        "y = ms.PackedMultiHeadAttention<num_heads=2>(q, q, v, , offsets, sums)",
        [[5, 4]],
        {"c": 5},
    ),
    (
        "float[t,n,3,c] qkv, " + PACKING,
        "y = ms.PackedMultiHeadAttention<num_heads=2>(qkv, , , , offsets, sums)",
        [[5, 12]],
        {"n": 3},
    ),
    ("float[n,s,2,3,c] qkv", "y = ms.MultiHeadAttention<num_heads=2>(qkv)", [[2, 8, 12]], {}),
    (
        "float[n,s,12] q, float[n,t,2,2,c] kv",
        "y = ms.MultiHeadAttention<num_heads=2>(q, kv)",
        [[2, 8, 12]],
        {"c": 5},
    ),
    (
        f"float[n,1,c] x, {PROJECTION}, float[2,2,2,s,2] past, int32[1] used",
        "y, present = ms.DecoderMaskedSelfAttention<num_heads=2>(x, w, b, , past, , used)",
        [[2, 1, 4], [2, 2, 2, 8, 2]],
        {"n": 3},
    ),
    (
        "float[n,s,c] x, float[6,18] w, float[18] b, float[n,s] mask, int32[n,s] flags",
        "y = ms.LongformerAttention<num_heads=2, window=2>(x, w, b, mask, w, b, flags)",
        [[2, 8, 6]],
        {"s": 6},
    ),
    (
        "float[t,24] q, float[9,s,1,c] cache, int32[3] sums, int32[n] past, int32[n,4] table",
        "y, k, v = ms.PagedAttention<num_heads=2, kv_num_heads=1>"
        "(q, , , cache, cache, sums, past, table)",
        [[5, 12], [9, 8, 1, 6], [9, 8, 1, 6]],
        {"c": 5},
    ),
    (
        "float[n,t,24] q, float[n,1,s,c] past, int32[1,2] blocks, int32[n] used",
        "y, k, v = ms.SparseAttention<num_heads=2, kv_num_heads=1>"
        "(q, , , past, past, blocks, blocks, $int32:7, used)",
        [[2, 5, 12], [2, 1, 8, 6], [2, 1, 8, 6]],
        {"s": 6},
    ),
    (
        "float[32,4] table, float[s] x",
        "length = Size(x); y = ms.RelativePositionBias<max_distance=9>(table, length, length)",
        [[1, 4, 8, 8]],
        {},
    ),
    (
        "float[n,s,c] q, float[c] b, float[1,2,8,8] at, float[3,4] w, float[4] wb,"
        " float[1,2,1,1] a",
        "y = ms.GatedRelativePositionBias<num_heads=2>(q, b, at, w, wb, a)",
        [[2, 2, 8, 8]],
        {"s": 7},
    ),
    (
        "float[n,8,c] angles, float[n,3,s,c] q",
        "y, z = ms.GemmaRotaryEmbedding(angles, q, q, q, q)",
        [[2, 3, 8, 6], [2, 3, 8, 6]],
        {"s": 7},
    ),
    ("int8[n,s] x", "y = ms.QOrderedGelu(x, $0.5, $0.5)", [[2, 8]], {}),
    (
        "int8[n,s] x, float[s] g",
        "y = ms.QOrderedLayerNormalization(x, $0.5, g, g, $0.5)",
        [[2, 8]],
        {},
    ),
    (
        "int8[n,s,c] x, int8[6,4] w",
        "y = ms.QOrderedMatMul(x, $0.5, w, $0.5, $0.5)",
        [[2, 8, 4]],
        {"c": 5},
    ),
    (
        "int8[n,s,c] x, int8[6,4] w, float k",
        "y = ms.QOrderedAttention<num_heads=2>(x, k, k, k, k, w, w, w, k, k, k)",
        [[2, 8, 4]],
        {"c": 5},
    ),
    *(
        ("int32[n,s] ids", f"y = ms.{op}<{SEARCH}>(ids, $int32:[20])", [[2, 20]], {"s": 20})
        for op in ("GreedySearch", "Sampling")
    ),
    (
        "int32[n,s] ids",
        f"y, scores = ms.BeamSearch<{SEARCH}>(ids, $int32:[20], , $int32:[4], $int32:[3])",
        [[2, 3, 20], [2, 3]],
        {"s": 20},
    ),
    (
        "float[n,80,s] audio",
        f"y = ms.WhisperBeamSearch<{SEARCH}, model_type=2>"
        "(audio, $int32:[7], , $int32:[4], $int32:[3])",
        [[2, 3, 7]],
        {},
    ),
]


@pytest.mark.parametrize(("inputs", "body", "shapes", "illegal"), CASES, ids=[c[1] for c in CASES])
def test_shapes_follow_the_specification(
    inputs: str,
    body: str,
    shapes: list[list[int | None]],
    illegal: dict[str, int],
    model_file: Callable[..., Path],
) -> None:
    model = build(inputs, body, opset=23)
    answer = infer(model_file(model), status=0).json
    outputs = [answer["tensors"][name] for name in model.graph.node[-1].output]
    assert [[evaluate(dim, SIZES) for dim in tensor["shape"]] for tensor in outputs] == shapes
    assert all(tensor["dtype"] for tensor in outputs)
    assert not first_error(answer)
    assert not broken_constraint(answer, SIZES)
    if illegal:
        assert broken_constraint(answer, SIZES | illegal)
