"""Where a rewrite of `fix` could quietly change results, and what ONNX Runtime cannot run."""

import math

import numpy as np
import onnx
import pytest

from support import parse_model, save_model
from test_fix import PACKED, QKV, SIZES, T, X, evaluate, feeds_for, fix, fixed, make, ops, rules

QUANTIZED = (
    "y = QuantizeLinear(x, $0.01, $uint8:3); y2 = DequantizeLinear(y, $0.01, $uint8:3);"
    "y3 = QuantizeLinear(x, $[0.1, 0.2, 0.01, 1.0], $int8:[0, 1, -2, 3]);"
    "y4, y5, y6 = DynamicQuantizeLinear(x)"
)


def rewritten(tmp_path, model, *flags):
    target = tmp_path / "out.onnx"
    fix(save_model(model, tmp_path / "in.onnx"), target, *flags)
    onnx.checker.check_model(target, full_check=True)
    return target


def test_quantisation_stays_but_its_opset_is_lowered(tmp_path):
    body = (
        ";y7 = QuantizeLinear<output_dtype=3>(x, $0.01);"
        "y8 = QuantizeLinear<output_dtype=3>(x, $[0.1, 0.2, 0.01, 1.0]);"
        "half = Cast<to=10>($0.5); y9 = DequantizeLinear(y, half)"
    )
    model = make(X, QUANTIZED + body, 21)
    report, new = fixed(tmp_path, model, status=1)
    assert new.opset_import[0].version == 18
    kept = [op for op in ops(model) if "uantize" in op]
    assert [op for op in ops(new) if "uantize" in op] == kept
    assert [u["op"] for u in report["unfixed"] if "--avoid QuantizeLinear" in u["hint"]] == kept
    assert "simulated-quantization" not in [d["code"] for d in report["diagnostics"]]
    feeds = feeds_for(model, SIZES)
    np.testing.assert_equal(
        evaluate(new, feeds, optimize=True), evaluate(model, feeds, optimize=True)
    )


@pytest.mark.parametrize("op", ["QuantizeLinear", "DequantizeLinear"])
def test_either_name_turns_all_quantisation_into_arithmetic(tmp_path, op):
    body = ";t = Transpose<perm=[0, 1, 3, 2]>(y); y7 = MatMulInteger(y, t, y6, $uint8:3)"
    report, new = fixed(tmp_path, make(X, QUANTIZED + body, 21), "--avoid", op)
    assert not [op for op in ops(new) if "uantize" in op or "Integer" in op]
    assert "simulated-quantization" in [d["code"] for d in report["diagnostics"]]


CAUSAL = "y = Attention<is_causal=1, scale=4.0>(q, k, v, mask)"


@pytest.mark.parametrize(
    ("inputs", "body", "tolerance"),
    [
        (f"{QKV}, bool[n, 1, s, s] mask", CAUSAL, 1e-4),
        (f"{QKV.replace('float', 'float16')}, bool[n, 1, s, s] mask", CAUSAL, 5e-2),
        (
            f"{PACKED}, int32[n, s] mask",
            "y = ms.MultiHeadAttention<num_heads=2, unidirectional=1,"
            " mask_filter_value=-3.4028234e38>(x, x, x, B, mask)",
            1e-4,
        ),
    ],
)
def test_causal_attention_agrees_on_a_batch_padded_on_the_left(tmp_path, inputs, body, tolerance):
    model = make(inputs, body, 23)
    feeds = feeds_for(model, SIZES)
    feeds["mask"][...] = 1
    feeds["mask"][0, ..., :2] = 0
    got = evaluate(rewritten(tmp_path, model), feeds)["y"]
    # In float16, ONNX Runtime's own result for a row that is masked throughout is rounding noise.
    wide = {name: a.astype("f") if a.dtype == np.float16 else a for name, a in feeds.items()}
    expected = evaluate(make(inputs.replace("float16", "float"), body, 23), wide)["y"]
    np.testing.assert_allclose(got, expected, atol=tolerance, equal_nan=False)


def test_causal_attention_agrees_when_queries_and_keys_differ_in_number(tmp_path):
    body = "y = ms.MultiHeadAttention<num_heads=2, unidirectional=1>(x, k, k)"
    sizes = [{"n": 2, "s": s, "p": p} for s, p in ((5, 3), (2, 7), (1, 4))]
    fixed(tmp_path, make(f"{T}, float[n, p, 8] k", body, 14), sizes=sizes)


def test_a_short_mask_hides_the_keys_beyond_it(tmp_path):
    text = """g (float[1, 1, 2, 3] q, float[1, 1, 3, 3] v, bool[2, 2] m)
        => (float[1, 1, 2, 3] y) { y = Attention(q, v, v, m) }"""
    feeds = {"q": np.zeros((1, 1, 2, 3), "f"), "v": np.eye(3, dtype="f")[None, None]}
    feeds["m"] = np.array([[True, True], [False, True]])
    got = evaluate(rewritten(tmp_path, parse_model(text, opset=24)), feeds)["y"]
    np.testing.assert_allclose(got[0, 0], [[0.5, 0.5, 0], [0, 1, 0]])


@pytest.mark.parametrize(
    ("inputs", "body"),
    [
        (X, 'y = MaxPool<kernel_shape=[2, 2], dilations=[2, 2], auto_pad="SAME_LOWER">(x)'),
        (
            "float[1, 2, 5, 8] x",
            'y = Resize<mode="linear", antialias=1>(x, , $[1.0, 1.0, 1.1, 0.25])',
        ),
        (
            "float[1, 2, 5, 7] x",
            'y = Resize<mode="linear", coordinate_transformation_mode="half_pixel_symmetric">'
            "(x, , $[1.0, 1.0, 1.1, 1.1])",
        ),
        ("float[1, 1, 1, 4] q, float[1, 1, 3, 4] k", "y = Attention<is_causal=1>(q, k, k)"),
    ],
)
def test_a_form_that_runtimes_disagree_on_is_left_and_listed(tmp_path, inputs, body):
    report, _ = fixed(tmp_path, make(inputs, body, 23), status=None)
    assert [u for u in report["unfixed"] if "runtimes disagree" in u["reason"]]


def test_a_tie_in_a_symmetric_resize_picks_the_same_pixel(tmp_path):
    body = (
        'y = Resize<coordinate_transformation_mode="half_pixel_symmetric", nearest_mode="floor">'
        "(x, , $[1.0, 1.0, 1.5, 1.5])"
    )
    assert "Resize" not in ops(fixed(tmp_path, make("float[1, 2, 3, 1] x", body, 19))[1])


def test_the_remainder_of_a_hash_keeps_its_low_bits(tmp_path):
    body = "b = Mul(a, $9007199254740993); y = Mod(b, $1000); y2 = Mod(b, $-7)"
    assert rules(fixed(tmp_path, make("int64[n, s] a", body, 13))[0]) == {"replace-attribute"}


def test_an_empty_list_of_axes_reduces_them_all(tmp_path):
    model = make(T, "y = ReduceL1<axes: ints = []>(x)", 13)
    assert "ReduceL1" not in ops(fixed(tmp_path, model, "--avoid", "ReduceL1")[1])


def test_a_float16_norm_squares_in_float32(tmp_path):
    model = make("float16[n, s] x", "y = ReduceL2(x, $[1])", 18)
    new = onnx.shape_inference.infer_shapes(onnx.load(rewritten(tmp_path, model)))
    dtypes = {v.name: v.type.tensor_type.elem_type for v in new.graph.value_info}
    squares = [dtypes[n.output[0]] for n in new.graph.node if n.op_type == "Mul"]
    assert squares == [onnx.TensorProto.FLOAT]
    assert evaluate(new, {"x": np.array([[300, 400]], np.float16)})["y"].item() == 500


def test_fusions_that_have_no_cpu_kernel_match_their_definitions(tmp_path):
    text = """g (float[n, s, 8] x, float[8] b, float[n, s, 8] skip)
        => (float[n, s, 8] y, float[n, s, 4] z) {
        y = com.microsoft.BiasAdd(x, b, skip)  z = com.microsoft.BiasSplitGelu(x, b) }"""
    model = parse_model(text, opset=17, domains={"com.microsoft": 1})
    feeds = feeds_for(model, SIZES)
    got = evaluate(rewritten(tmp_path, model), feeds)
    total = feeds["x"] + feeds["b"]
    left, right = np.split(total, 2, axis=-1)
    gelu = right * (1 + np.vectorize(math.erf)(right / math.sqrt(2))) / 2
    np.testing.assert_allclose(got["y"], total + feeds["skip"], atol=1e-5)
    np.testing.assert_allclose(got["z"], left * gelu, atol=1e-5)


@pytest.mark.parametrize("width", [4, 7])
def test_opset_6_is_raised_with_its_own_broadcasting(tmp_path, width):
    """At a width of 4, lining the operands up at the end would run, and be wrong."""
    image = f"float[2, 4, 5, {width}]"
    text = f"""g ({image} x, float[4] c, float[4, 5] m)
        => ({image} a, {image} b, {image} p, {image} n, {image} d, float[5, 4] e) {{
        a = Add<broadcast=1, axis=1>(x, c)  b = Mul<broadcast=1, axis=1>(x, m)  p = PRelu(x, c)
        v = Abs(c)  n = BatchNormalization<is_test=1, spatial=1, epsilon=0.5>(x, c, c, c, v)
        d = Dropout<is_test=1>(x)  flat = Flatten<axis=0>(c)
        square = Transpose<perm=[1, 0]>(flat)  outer = MatMul(square, flat)
        e = Gemm<broadcast=1, transA=1>(m, outer, c) }}"""
    model = parse_model(text, opset=6)
    feeds = feeds_for(model, {})
    x, c, m = feeds.values()
    channel = c[:, None, None]
    expected = {
        "a": x + channel,
        "b": x * m[..., None],
        "p": np.where(x < 0, x * channel, x),
        "n": (x - channel) / np.sqrt(abs(channel) + 0.5) * channel + channel,
        "d": x,
        "e": m.T @ np.outer(c, c) + c,
    }
    target = rewritten(tmp_path, model)
    assert onnx.load(target).opset_import[0].version == 11
    for name, array in evaluate(target, feeds).items():
        np.testing.assert_allclose(array, expected[name], atol=1e-4, rtol=1e-4)
