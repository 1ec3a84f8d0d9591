"""Attention masks as exporters write them. Each verdict is checked by runs in ONNX Runtime."""

from pathlib import Path

import numpy as np
import pytest

from graph_text import build
from padding_oracle import try_padding

SIZES = (1, 2, 3, 5, 8)
INPUTS = "float[b,n,4] x, int64[b,n] mask"
LOWEST = "$-340282346638528859811704183484516925440.0"

#: What the cases may use: sizes, positions, the mask over scores of [b, n, n], and -inf.
PRELUDE = """
    shape = Shape(x); batch = Gather(shape, $0); seq = Gather(shape, $1)
    keys = Range($0, seq, $1); queries = Unsqueeze(keys, $[1])
    wide = Unsqueeze(mask, $[1]); real = Cast<to=1>(wide); kept = Cast<to=9>(wide)
    never = Log($0.0); xt = Transpose<perm=[0,2,1]>(x); scores = MatMul(x, xt)
"""
ATTEND = "weights = Softmax(masked); y = MatMul(weights, x)"
FLIPPED = "flip = Sub($1.0, real)"
TRIANGLE = str(np.tri(16, dtype=int).tolist()).replace(" ", "")
SQUARE = "side = Unsqueeze(seq, $[0]); square = Concat<axis=0>(side, side)"
PACKED = "steps = Transpose<perm=[1,0,2]>(x); count = ReduceSum<keepdims=0>(mask, $[1])"

EXACT = {
    "bert": f"{FLIPPED}; bias = Mul(flip, $-10000.0); masked = Add(scores, bias); {ATTEND}",
    "lowest float": f"{FLIPPED}; bias = Mul(flip, {LOWEST}); masked = Add(scores, bias); {ATTEND}",
    "subtracted": f"{FLIPPED}; bias = Mul(flip, $10000.0); masked = Sub(scores, bias); {ATTEND}",
    "scaled after masking": f"""{FLIPPED}; bias = Mul(flip, $-10000.0); sum = Add(scores, bias)
        masked = Div(sum, $2.0); {ATTEND}""",
    "masked_fill": f"""zero = Equal(wide, $0); size = Shape(scores); full = Expand(zero, size)
        masked = Where(full, {LOWEST}, scores); {ATTEND}""",
    "expanded and inverted": f"""size = Shape(scores); full = Expand(real, size)
        flip = Sub($1.0, full); closed = Cast<to=9>(flip); bias = Where(closed, {LOWEST}, flip)
        masked = Add(scores, bias); {ATTEND}""",
    "-inf with a NaN guard": """bias = Where(kept, $0.0, never); masked = Add(scores, bias)
        soft = Softmax(masked); bad = IsNaN(soft); weights = Where(bad, $0.0, soft)
        y = MatMul(weights, x)""",
    "log of the mask": f"bias = Log(real); masked = Add(scores, bias); {ATTEND}",
    "gathered from the flat mask": f"""open = Cast<to=9>(mask); flat = Reshape(open, $[-1])
        rows = Range($0, batch, $1); starts = Mul(rows, seq); first = Unsqueeze(starts, $[1,2])
        index = Add(first, keys); picked = Gather(flat, index)
        masked = Where(picked, scores, never); {ATTEND}""",
    "gathered by coordinates": f"""open = Cast<to=9>(mask); size = Shape(wide)
        rows = Range($0, batch, $1); tall = Unsqueeze(rows, $[1,2]); i = Expand(tall, size)
        j = Expand(keys, size); i4 = Unsqueeze(i, $[-1]); j4 = Unsqueeze(j, $[-1])
        index = Concat<axis=-1>(i4, j4); picked = GatherND(open, index)
        masked = Where(picked, scores, never); {ATTEND}""",
    "causal, from positions": f"""open = LessOrEqual(keys, queries)
        masked = Where(open, scores, never); {ATTEND}""",
    "causal, from Trilu": f"""{SQUARE}; full = Expand(never, square); bias = Trilu(full, $1)
        masked = Add(scores, bias); {ATTEND}""",
    "causal, from a stored triangle": f"""{SQUARE}; part = Slice(${TRIANGLE}, $[0,0], square)
        open = Cast<to=9>(part); masked = Where(open, scores, {LOWEST}); {ATTEND}""",
    "causal and padding": f"""past = LessOrEqual(keys, queries); open = And(past, kept)
        bias = Where(open, $0.0, {LOWEST}); masked = Add(scores, bias); {ATTEND}""",
    "from lengths": f"""count = ReduceSum(wide, $[2]); open = Less(keys, count)
        masked = Where(open, scores, never); {ATTEND}""",
    "softmax by hand": """masked = Where(kept, scores, $-10000.0); top = ReduceMax(masked, $[2])
        low = Sub(masked, top); e = Exp(low); sum = ReduceSum(e, $[2]); weights = Div(e, sum)
        y = MatMul(weights, x)""",
    "mean pooling": """moved = Add(x, $1.0); tall = Transpose<perm=[0,2,1]>(real)
        parts = Mul(moved, tall); sum = ReduceSum(parts, $[1]); count = ReduceSum(tall, $[1])
        safe = Clip(count, $0.000000001); y = Div(sum, safe)""",
    "one less than the mask": f"""less = Sub(real, $1.0); bias = Mul(less, $1000000000.0)
        masked = Add(scores, bias); {ATTEND}""",
    "from lengths, counting from 1": f"""count = ReduceSum(wide, $[2]); nth = Add(keys, $1)
        open = LessOrEqual(nth, count); masked = Where(open, scores, never); {ATTEND}""",
    "repeated by Resize": """twice = Resize(real, , $[1.0,1.0,2.0]); moved = Cos(xt)
        long = Resize(moved, , $[1.0,1.0,2.0]); parts = Mul(long, twice)
        y = ReduceSum(parts, $[2])""",
    "an embedding with a row of zeros": """rows = Gather($[[0.0,0.0],[0.5,0.7]], mask)
        y = ReduceSum(rows, $[1])""",
    "Gemm without a bias": """flat = Reshape(x, $[-1,4])
        out = Gemm(flat, $[[1.0],[2.0],[3.0],[4.0]])
        size = Shape(mask); back = Reshape(out, size); y = ReduceSum(back, $[1])""",
    "a packed RNN": f"""{PACKED}; lengths = Cast<to=6>(count)
        all = RNN<hidden_size=1>(steps, $[[[0.1,0.2,0.3,0.4]]], $[[[0.5]]], $[[0.5,0.5]], lengths)
        y = ReduceSum(all, $[0])""",
    "reversed by lengths": f"""{PACKED}; back = ReverseSequence(steps, count)
        y = ReduceSum(back, $[0])""",
    "positions from the mask": "count = CumSum(mask, $1); y = Mul(count, mask)",
}

LEAKS = {
    "no mask": (f"masked = Identity(scores); {ATTEND}", "Softmax@weights"),
    "a shallow mask": (
        f"{FLIPPED}; bias = Mul(flip, $-5.0); masked = Add(scores, bias); {ATTEND}",
        "Softmax@weights",
    ),
    "a mask that multiplies": (f"masked = Mul(scores, real); {ATTEND}", "Softmax@weights"),
    "a mask over the queries": (
        f"tall = Transpose<perm=[0,2,1]>(kept); masked = Where(tall, scores, never); {ATTEND}",
        "Softmax@weights",
    ),
    "causal, backwards": (
        f"open = GreaterOrEqual(keys, queries); masked = Where(open, scores, never); {ATTEND}",
        "Softmax@weights",
    ),
    "causal, one ahead": (
        f"""next = Add(queries, $1); open = LessOrEqual(keys, next)
        masked = Where(open, scores, never); {ATTEND}""",
        "Softmax@weights",
    ),
    "pooling by the length": (
        "sum = ReduceSum(x, $[1]); count = Cast<to=1>(seq); y = Div(sum, count)",
        "Div@y",
    ),
    "an offset that is scaled": (
        f"""up = Add(xt, $1.0); first = Slice(up, $[0], $[1], $[1])
        moved = Add(scores, first); one = Selu(moved); less = Sub(one, $1.0)
        bias = Mul(less, $2000.0); masked = Where(kept, scores, bias); {ATTEND}""",
        "Softmax@weights",
    ),
    "a mask that is taken off again": (
        f"""any = Cos(scores); deep = Sub(any, $10000.0); back = Sub($-10000.0, deep)
        masked = Where(kept, scores, back); {ATTEND}""",
        "Softmax@weights",
    ),
    "an embedding without a row of zeros": (
        "rows = Gather($[[0.0,0.1],[0.0,0.0]], mask); y = ReduceSum(rows, $[1])",
        "ReduceSum@y",
    ),
    "the last token": ("y = Gather<axis=1>(x, $-1)", "Gather@y"),
}


@pytest.mark.parametrize("style", EXACT)
def test_mask_hides_the_padding(style: str, tmp_path: Path) -> None:
    trial = try_padding(build(INPUTS, PRELUDE + EXACT[style], 18), tmp_path, ["n"], SIZES)
    assert trial.outputs["y"]["verdict"] == "exact", trial.outputs["y"]
    assert trial.pairs_run and not trial.contradictions


@pytest.mark.parametrize("style", LEAKS)
def test_padding_leaks(style: str, tmp_path: Path) -> None:
    body, node = LEAKS[style]
    trial = try_padding(build(INPUTS, PRELUDE + body, 18), tmp_path, ["n"], SIZES)
    assert (trial.outputs["y"]["verdict"], trial.outputs["y"]["node"]) == ("leaks", node)
    assert "y" in trial.changed and not trial.contradictions


TWO_LAYERS = """open = And(near, kept); masked = Where(open, scores, never)
    weights = Softmax(masked); first = MatMul(weights, x); y = MatMul(weights, first)"""
#: The padding becomes NaN, which a weight of 0 does not cancel.
POISONED = {
    "rows closed by segment ids": f"""ids = Add(wide, wide); tall = Transpose<perm=[0,2,1]>(ids)
        near = Equal(ids, tall); {TWO_LAYERS}""",
    "rows closed by their own lengths": f"""ends = CumSum(mask, $1); sign = Sign(mask)
        odd = BitwiseAnd(sign, mask); own = Mul(ends, odd); tall = Unsqueeze(own, $[2])
        near = Less(keys, tall); {TWO_LAYERS}""",
    "no epsilon": """normal = LayerNormalization<epsilon=0.0>(x, $[1.0,1.0,1.0,1.0])
        y = MatMul(real, normal)""",
    "an overflow": f"""{FLIPPED}; high = Mul(flip, $10000.0); e = Exp(high); parts = Mul(e, real)
        y = ReduceSum(parts, $[2])""",
}


@pytest.mark.parametrize("style", POISONED)
def test_padding_that_becomes_nan_is_not_hidden(style: str, tmp_path: Path) -> None:
    trial = try_padding(build(INPUTS, PRELUDE + POISONED[style], 18), tmp_path, ["n"], SIZES)
    assert trial.outputs["y"]["verdict"] == "unknown", trial.outputs["y"]
    assert "y" in trial.changed


@pytest.mark.parametrize(
    ("fill", "verdict"), [({"mask": 0}, "exact"), ({"mask": 1}, "leaks"), ({"x": 3}, "exact")]
)
def test_the_fill_decides(fill: dict[str, float], verdict: str, tmp_path: Path) -> None:
    model = build(INPUTS, PRELUDE + EXACT["bert"], 18)
    trial = try_padding(model, tmp_path, ["n"], SIZES, fills=fill)
    assert trial.outputs["y"]["verdict"] == verdict
    assert ("y" in trial.changed) == (verdict == "leaks")


def weights(*shape: int) -> str:
    return "$" + str(np.random.default_rng(0).uniform(-1, 1, shape).round(2).tolist())


HEADS = "q_num_heads=2, kv_num_heads=2"
FUSED = {
    "Attention": (f"y = ms.Attention<num_heads=2>(x, {weights(4, 12)}, {weights(12)}, mask)", 18),
    "Attention, causal": (
        f"y = ms.Attention<num_heads=2, unidirectional=1>(x, {weights(4, 12)}, {weights(12)})",
        18,
    ),
    "Attention, with lengths": (
        f"""count = ReduceSum<keepdims=0>(mask, $[1])
        y = ms.Attention<num_heads=2>(x, {weights(4, 12)}, {weights(12)}, count)""",
        18,
    ),
    "MultiHeadAttention": ("y = ms.MultiHeadAttention<num_heads=2>(x, x, x, , mask)", 18),
    "ONNX Attention, causal": (f"y = Attention<{HEADS}, is_causal=1>(x, x, x)", 23),
    "ONNX Attention": (
        f"""open = Cast<to=9>(mask); wide = Unsqueeze(open, $[1,2]); rows = Shape<start=1, end=2>(x)
        size = Concat<axis=0>(rows, $[1]); full = Expand(wide, size)
        y = Attention<{HEADS}>(x, x, x, full)""",
        23,
    ),
}


@pytest.mark.parametrize("style", FUSED)
def test_fused_attention(style: str, tmp_path: Path) -> None:
    trial = try_padding(
        build("float[b,n,4] x, int32[b,n] mask", *FUSED[style]), tmp_path, ["n"], SIZES
    )
    assert trial.outputs["y"]["verdict"] == "exact", trial.outputs["y"]
    assert trial.pairs_run and not trial.contradictions


def test_fused_attention_without_a_mask_leaks(tmp_path: Path) -> None:
    model = build("float[b,n,4] x", "y = ms.MultiHeadAttention<num_heads=2>(x, x, x)", 18)
    trial = try_padding(model, tmp_path, ["n"], SIZES)
    assert trial.outputs["y"]["verdict"] == "leaks"
    assert "y" in trial.changed


def test_rotary_positions_move_in_a_merged_axis(tmp_path: Path) -> None:
    body = f"""shape = Shape(x); flat = Reshape(x, $[1,-1,4])
        turned = ms.RotaryEmbedding(flat, $[0], {weights(128, 2)}, {weights(128, 2)})
        y = Reshape(turned, shape)"""
    trial = try_padding(build("float[b,n,4] x", body, 18), tmp_path, ["n"], SIZES)
    assert trial.outputs["y"]["verdict"] == "leaks"
    assert "y" in trial.changed
