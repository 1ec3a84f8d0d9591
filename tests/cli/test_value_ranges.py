"""Value ranges against ONNX Runtime, as seen in the warning that an operand of Mod may be negative.

`SHAPEWRIGHT_SEEDS=1000..4999` runs other seeds.
"""

import random

import numpy as np
import onnx
import pytest

import runtime
from graph_text import build, only
from support import check, run, save_model, seeds
from test_fix import evaluate, fix

TYPES = {"int8": 3, "uint8": 2, "int16": 5, "int32": 6, "int64": 7}
INPUTS = "int8[n] small, int32[n] medium, int64[n] large"
SOURCES = [
    "v0 = Cast<to={to}>(small)",
    "v0 = Cast<to={to}>(medium)",
    "v0 = Cast<to={to}>(large)",
    "s = Size(small); v0 = Cast<to={to}>(s)",
    "s = Size(small); r = Range($0, s, $1); v0 = Cast<to={to}>(r)",
    "s = ArgMax(medium); v0 = Cast<to={to}>(s)",
]
# Each makes {y} of the earlier values {a} and {b}, the constant {c} and the positive constant {p}.
STEPS = [
    *(f"{{y}} = {op}({{a}}, {{b}})" for op in ("Add", "Sub", "Mul", "Min", "Max")),
    *(f"{{y}} = {op}({{a}}, {{c}})" for op in ("Add", "Sub", "Mul", "Min", "Max")),
    *(f"{{y}} = {op}({{a}})" for op in ("Abs", "Neg", "Sign", "ReduceSum", "ReduceSumSquare")),
    "{y} = Div({a}, {p})",
    "{y} = Mod<fmod=1>({a}, {p})",
    "{y} = Clip({a}, {c}, {p})",
    "{y}t = Less({a}, {c}); {y} = Where({y}t, {b}, {p})",
    "{y}t = Greater({a}, {b}); {y} = Cast<to={to}>({y}t)",
    "{y}t = Cast<to={other}>({a}); {y} = Cast<to={to}>({y}t)",
    *(
        f"{{y}}f = Cast<to=1>({{a}}); {{y}}g = {op}({{y}}f); {{y}}h = Mul({{y}}g, $100.5);"
        " {y} = Cast<to={to}>({y}h)"
        for op in ("Sigmoid", "Tanh", "Sin")
    ),
]


def warns(tmp_path, inputs, body):
    """Whether `check` finds that v, which `body` makes as int64, may be negative."""
    model = only(build(inputs, f"{body}; y = Mod(v, $7)", 17), "y")
    return "ignored-attribute" in check(save_model(model, tmp_path / "model.onnx")).codes()


def random_body(rng):
    dtype = rng.choice(["int32", "int64"])
    limits = np.iinfo(dtype)
    numbers = [1, 2, 3, 100, 46341, 1103515245, limits.max // 3, limits.max - 1, limits.max]
    lines = [rng.choice(SOURCES).format(to=TYPES[dtype])]
    count = rng.randint(1, 5)
    for k in range(1, count + 1):
        step = rng.choice(STEPS).format(
            y=f"v{k}",
            a=f"v{k - 1}",
            b=f"v{rng.randrange(k)}",
            c=f"${dtype}:{rng.choice(numbers) * rng.choice([1, 1, -1])}",
            p=f"${dtype}:{rng.choice(numbers)}",
            to=TYPES[dtype],
            other=rng.choice(list(TYPES.values())),
        )
        lines.append(step)
    return "; ".join([*lines, f"w = Cast<to=7>(v{count})"])


def extreme_feeds(rng):
    for n in (1, 2, 5, 300):
        feeds = {}
        for name, dtype in {"small": "int8", "medium": "int32", "large": "int64"}.items():
            low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
            some = [low, low + 1, -2, -1, 0, 1, 2, high, *(rng.randint(low, high) for _ in "abcd")]
            feeds[name] = np.array(rng.choices(some, k=n), dtype)
        yield feeds


@pytest.mark.parametrize("seed", seeds("0..79"))
def test_a_range_holds_what_onnx_runtime_computes(tmp_path, seed):
    rng = random.Random(seed)
    body = random_body(rng)
    model = only(build(INPUTS, body, 17), "w")
    seen = [int(x) for feeds in extreme_feeds(rng) for x in evaluate(model, feeds)["w"].flat]
    # Each difference is -1 at the extreme that was seen.
    if min(seen) < 2**63 - 1:
        assert warns(tmp_path, INPUTS, f"{body}; v = Sub(w, ${min(seen) + 1})"), body
    if max(seen) > -(2**63):
        assert warns(tmp_path, INPUTS, f"{body}; v = Sub(${max(seen) - 1}, w)"), body


@pytest.mark.parametrize("seed", seeds("0..19"))
def test_fix_keeps_a_remainder_of_any_range(tmp_path, seed):
    rng = random.Random(seed)
    body = f"{random_body(rng)}; flat = Reshape(w, $[-1]); y = Mod(flat, $1000)"
    model = only(build(INPUTS, body, 17), "y")
    model.graph.output[0].CopyFrom(onnx.helper.make_tensor_value_info("y", 7, [None]))
    target = tmp_path / "out.onnx"
    fix(save_model(model, tmp_path / "in.onnx"), target, status=None)
    for feeds in extreme_feeds(rng):
        expected = evaluate(model, feeds)["y"]
        np.testing.assert_array_equal(evaluate(target, feeds)["y"], expected, body)


WIDE = "w = Cast<to=7>(small)"
REAL = "f = Cast<to=1>(small)"


@pytest.mark.parametrize(
    ("body", "may_be_negative"),
    [
        ("a = Abs(medium); b = Mul(a, $int32:1103515245); v = Cast<to=7>(b)", True),
        ("v = Abs(large)", True),
        ("v = Max(large, $0)", False),
        ("a = Max(large, $0); v = Add(a, $1)", True),
        ("a = Max(large, $0); v = Div(a, $3)", False),
        (f"{WIDE}; a = Abs(w); v = Mul(a, $1103515245)", False),
        (f"{WIDE}; v = Mul(w, w)", False),
        (f"{WIDE}; v = Add(w, $128)", False),
        (f"{WIDE}; v = Add(w, $127)", True),
        ("s = Size(small); t = Mul(s, s); v = Sub(t, $1)", False),
        ("s = Size(small); v = Mul(s, $6364136223846793005)", True),
        ("s = Size(small); t = Mul(s, $6364136223846793005); v = Div(t, $4000000000)", True),
        ("i = ArgMax(medium); j = Mul(i, $4); v = Add(j, $3)", False),
        (f"{REAL}; g = Sigmoid(f); h = Sub($1.0, g); v = Cast<to=7>(h)", False),
        (f"{REAL}; g = Softmax(f); h = Mul(g, $9.0); v = Cast<to=7>(h)", False),
        (f"{REAL}; g = Clip(f, $0.0, $6.0); h = Exp(g); v = Cast<to=7>(h)", False),
        (f"{REAL}; g = Exp(f); v = Cast<to=7>(g)", True),
        (f"{REAL}; s = Sign(f); g = ReduceSumSquare(s); h = Sqrt(g); v = Cast<to=7>(h)", False),
        (f"{REAL}; g = Sqrt(f); h = Sigmoid(g); v = Cast<to=7>(h)", True),
    ],
)
def test_a_sign_is_known_unless_a_value_may_wrap_or_be_nan(tmp_path, body, may_be_negative):
    assert warns(tmp_path, INPUTS, body) == may_be_negative


PIXELS = """s = Shape(x); n = ReduceProd<keepdims=0>(s); all = Range($0, n, $1)
    a = Cast<to=6>(all); m = Mul(a, $int32:{}); v = Cast<to=7>(m)"""


@pytest.mark.parametrize(("factor", "may_wrap"), [(1, False), (1000, True), (65599, True)])
def test_a_hash_of_positions_may_wrap(tmp_path, factor, may_wrap):
    assert warns(tmp_path, "float[h, w] x", PIXELS.format(factor)) == may_wrap


@pytest.mark.parametrize("flags", [[], ["--range", "h=1..512,w=1..512"]])
def test_fix_does_not_narrow_what_follows_such_a_hash(tmp_path, flags):
    body = PIXELS.format(65599) + "; low = Sub(v, $1500000000); y = Div(low, $7)"
    model = only(build("float[h, w] x", body, 18), "y")
    source, fixed = save_model(model, tmp_path / "a.onnx"), tmp_path / "b.onnx"
    run("fix", source, "--soc", "310P3", "-o", fixed, *flags, status=0)
    feed = {"x": np.ones((224, 224), "f4")}
    before, after = (runtime.load(m, False)(None, feed)[0] for m in (model, onnx.load(fixed)))
    np.testing.assert_array_equal(after, before, strict=True)
