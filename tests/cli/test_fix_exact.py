"""What `fix` calls exact draws the same numbers, overflows no sooner, and knows its sizes."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from graph_text import build
from support import infer, parse_model, run, save_model
from test_fix import evaluate, fix, make, rules

HASH = "n = Size(x); at = Range($0, n, $1); big = Mul(at, $4000037); y = Div(big, $7)"


def rewrite(tmp_path, model, *flags):
    target = tmp_path / "out.onnx"
    return fix(save_model(model, tmp_path / "in.onnx"), target, *flags, status=None).json, target


@pytest.mark.parametrize(
    ("step", "unrolls"),
    [
        ("r = RandomUniformLike<seed=1.0>(x)", False),
        ("r = Dropout<seed=1>(x, $0.5, $bool:1)", False),
        ("r = Dropout<seed=1>(x, $0.5, $bool:0)", True),
    ],
)
def test_a_loop_that_draws_is_not_unrolled(tmp_path, step, unrolls):
    body = f"""y = Loop<body = b (int64 i, bool go) => (bool on, float[8] r)
        {{ on = Identity(go); {step} }}>($3, $bool:1)"""
    model = make("float[8] x", body, 17)
    report, target = rewrite(tmp_path, model)
    assert ("unroll-loop" in rules(report)) == unrolls
    feeds = {"x": np.ones(8, "f")}
    np.testing.assert_array_equal(evaluate(target, feeds)["y"], evaluate(model, feeds)["y"])


def test_a_branch_in_a_loop_is_not_settled_by_the_later_trips(tmp_path):
    body = """n = Size(x); y = Loop<body = b (int64 i, bool go) => (bool on, float[?] r) {
        on = Identity(go); many = Greater(n, $1);
        r = If<then_branch = t () => (float[?] p) { p = Neg(x) },
               else_branch = e () => (float[?] q) { q = Abs(x) }>(many) }>(n, $bool:1)"""
    model = make("float[n] x", body, 17)
    _, target = rewrite(tmp_path, model)
    for n in (1, 3):
        feeds = {"x": np.ones(n, "f")}
        np.testing.assert_array_equal(evaluate(target, feeds)["y"], evaluate(model, feeds)["y"])


W = "$float16:[1, 1, 1, 1]"
LARGE = "$float16:[0, 1, -40000, 10000]"


@pytest.mark.parametrize(
    ("body", "opset", "flags"),
    [
        ("y = Gelu(x)", 20, []),
        ('y = Gelu<approximate="tanh">(x)', 20, []),
        (f"y = ms.BiasGelu(x, {LARGE})", 17, []),
        (f"y = ms.FastGelu(x, {LARGE})", 17, []),
        (f"y = ms.SkipLayerNormalization(x, x, {W}, {W})", 17, []),
        (f"y = ms.SkipLayerNormalization(x, x, {W}, {W})", 14, []),
        (f"y = ms.SkipSimplifiedLayerNormalization(x, x, {W})", 17, []),
        ("y = Mean(x, x)", 17, ["--avoid", "Mean"]),
        ("y = ms.FusedMatMul<transB=1, alpha=0.00001>(x, x)", 17, []),
        ("y = ms.MultiHeadAttention<num_heads=1>(x, x, x)", 17, []),
        ("y = Attention<q_num_heads=1, kv_num_heads=1, is_causal=1>(x, x, x)", 23, []),
    ],
)
def test_float16_steps_do_not_overflow(tmp_path, body, opset, flags):
    """NumPy runs each step in its own dtype, and the same model in float32 gives the answer."""
    x = np.array([[[1, 2, -40000, 40000], [300, 2, 3, -4]]])
    wide = build("float[1, 2, 4] x", body.replace("float16", "float32"), opset)
    expected = evaluate(wide, {"x": x.astype("f")})["y"]
    report, target = rewrite(tmp_path, build("float16[1, 2, 4] x", body, opset), *flags)
    assert all(each["exact"] for each in report["rewrites"])
    with np.errstate(over="ignore"):
        (got,) = ReferenceEvaluator(str(target)).run(None, {"x": x.astype("float16")})
    assert got.dtype == np.float16
    np.testing.assert_allclose(got, expected, rtol=1e-2, atol=1e-2)


@pytest.mark.parametrize(
    ("inputs", "body", "feed"),
    [
        ("int64[n] x", "a = Abs(x); b = Mul(a, $6364136223846793005); y = Mod(b, $7)", [2, 3, 5]),
        ("int64[n] x", "a = Size(x); b = Sub(a, $1); c = Add(b, $[0, 0]); y = Mod(c, $7)", []),
    ],
)
def test_a_remainder_keeps_its_sign_after_wrapping_or_at_size_0(tmp_path, inputs, body, feed):
    model = make(inputs, body, 17)
    _, target = rewrite(tmp_path, model)
    feeds = {"x": np.array(feed, "int64")}
    np.testing.assert_array_equal(evaluate(target, feeds)["y"], evaluate(model, feeds)["y"])


@pytest.fixture(params=[("--range", "n=2..512"), ("--input-shape", "x:2~512")])
def ranged(request, tmp_path):
    model = make("float[n] x", HASH, 17)
    onnx.helper.set_model_props(model, {"author": "me"})
    report, target = rewrite(tmp_path, model, *request.param)
    assert "narrow-int64" in rules(report)
    return target


def recorded(path):
    return {entry.key: entry.value for entry in onnx.load(path).metadata_props}


def test_the_range_is_recorded_and_can_be_narrowed(ranged, tmp_path):
    assert recorded(ranged) == {"author": "me", "shapewright.range.x.0": "2..512"}
    for flags, expected in [
        ([], (2, 512)),
        (["--input-shape", "x:other"], (2, 512)),
        (["--range", "n=8.."], (8, 512)),
        (["--range", "n=8..64"], (8, 64)),
    ]:
        (symbol,) = infer(ranged, *flags, status=0).json["symbols"]
        assert (symbol["min"], symbol["max"]) == expected
    again = tmp_path / "again.onnx"
    for flags, expected in [([], "2..512"), (["--range", "n=4..64"], "4..64")]:
        fix(ranged, again, *flags)
        assert recorded(again) == {"author": "me", "shapewright.range.x.0": expected}
    run("infer", ranged, "-o", again, status=0)
    assert recorded(again) == recorded(ranged)


def test_no_command_goes_beyond_the_recorded_range(ranged, tmp_path):
    for command, *flags in [
        ["infer", "--dims", "n=513"],
        ["infer", "--dims", "n=1"],
        ["infer", "--range", "n=2..513"],
        ["infer", "--input-shape", "x:600"],
        ["infer", "--input-shape", "x:2*k", "--dims", "k=300"],
        ["check", "--soc", "310P3", "--input-shape", "x:2~600"],
        ["check", "--soc", "310P3", "--dynamic_dims", "8;600", "--input-shape", "x:-1"],
        ["memory", "--gears", "n=8,600"],
        ["plan", "--gears", "n=8,600", "-o", tmp_path / "model.plan"],
        ["fix", "--soc", "310P3", "--range", "n=2..600", "-o", tmp_path / "again.onnx"],
    ]:
        done = run(command, ranged, *flags)
        assert done.status != 0 and "512" in done.stdout + done.stderr, (command, flags)


def test_a_size_that_was_folded_in_cannot_be_overridden(tmp_path):
    _, target = rewrite(tmp_path, make("float[n, 1] x", HASH, 17), "--dims", "n=4")
    assert recorded(target) == {"shapewright.range.x.0": "4..4"}
    assert infer(target, status=0).codes() == []
    assert infer(target, "--input-shape", "x:5,1", status=1).codes("error") == ["illegal-size"]


def test_a_damaged_record_is_refused(ranged):
    model = onnx.load(ranged)
    onnx.helper.set_model_props(model, {"shapewright.range.x.0": "512..2"})
    assert "shapewright.range.x.0" in run("infer", save_model(model, ranged), status=2).stderr


@pytest.mark.parametrize(("second", "flags"), [("n", []), ("m", ["--input-shape", "x:n;y:n"])])
def test_dims_that_were_tied_stay_so(tmp_path, second, flags):
    model = parse_model(
        f"""g (float[n] x, float[{second}] y) => (float[?] z) {{
          a = Size(x)  b = Size(y)  c = Equal(a, b)
          z = If(c) <then_branch = t () => (float[?] p) {{ p = Neg(x) }},
                     else_branch = e () => (float[?] q) {{ q = Identity(x) }}>
        }}"""
    )
    _, fixed = rewrite(tmp_path, model, *flags)
    for shapes in ("x:5;y:2", "x:a;y:b", "x:-1;y:5"):
        assert "was written for" in infer(fixed, "--input-shape", shapes, status=2).stderr
    infer(fixed, "--input-shape", "x:5;y:5", status=0)
    infer(fixed, "--input-shape", "x:-1;y:-1", "--dims", "n=0", status=0)
    assert [symbol["name"] for symbol in infer(fixed, status=0).json["symbols"]] == ["n"]
    _, fixed = rewrite(tmp_path, model, "--input-shape", "x:n;y:n+1")
    feeds = {"x": np.ones(5, "f"), "y": np.ones(5, "f")}
    np.testing.assert_array_equal(evaluate(fixed, feeds)["z"], -feeds["x"])
