"""A loop's requirements are those of every trip, or the legal sizes say that they are not."""

import numpy as np
import pytest

from graph_text import build
from support import check, infer, run
from test_fix import evaluate


def loop(step, trips="n = Size(x)", inputs="float[n] x"):
    """`step` computes `part` from `x`, the trip's number `i` and a carried `k` that doubles."""
    body = f"""{trips}; last, sums = Loop<body = b (int64 i, bool go, int64 k) =>
        (bool on, int64 next, float sum) {{
          on = Identity(go); twice = Mul(k, $2); next = Mod(twice, $1019); {step};
          sum = ReduceSum<keepdims=0>(part) }}>(n, $bool:1, $1)"""
    return build(inputs, body, 17)


def runs(model, **shapes):
    try:
        return bool(evaluate(model, {name: np.ones(n, "f") for name, n in shapes.items()}))
    except Exception:
        return False


BINS = "j = Add(i, $[1]); to = Concat<axis=0>(j, $[-1]); part = Reshape(x, to)"
STEPS = {
    "bins": BINS,
    "square": "r = Sub($150, i); at = Mul(i, r); part = Gather(table, at)",
    "cycle": "at = Mod(i, $140); part = Gather(table, at)",
    "doubling": "part = Gather(table, k)",
}


@pytest.mark.parametrize(
    ("step", "n", "table"),
    [
        *[("bins", n, 1) for n in (2, 6, 132)],
        *[("square", 150, table) for table in (5625, 5626)],
        *[("cycle", 200, table) for table in (139, 140)],
        *[("doubling", 600, table) for table in (1018, 1019)],
    ],
)
def test_at_given_sizes_every_trip_counts(model_file, step, n, table):
    model = loop(STEPS[step], inputs="float[n] x, float[t] table")
    result = infer(model_file(model), "--dims", f"n={n},t={table}")
    assert (result.status == 0) == runs(model, x=n, table=table)
    assert not result.codes("warning")


@pytest.mark.parametrize("step", STEPS)
def test_legal_sizes_that_miss_a_trip_say_so(model_file, step):
    path = model_file(loop(STEPS[step], inputs="float[n] x, float[t] table"))
    result = infer(path, status=0)
    assert result.json["legal_sizes_complete"] is False
    assert result.codes() == ["incomplete-legal-sizes"]
    assert "incomplete" in run("infer", path).stdout.split("Legal sizes")[1].split("tensors")[0]


@pytest.mark.parametrize(
    "step",
    [
        "part = Gather(table, i)",
        "at = Mod(i, $7); part = Gather($[1.0, 2.0, 3.0, 4.0, 5.0], at)",
        "a = Add(i, $[0]); b = Add(i, $[1]); one = Slice(table, a, b); part = Squeeze(one, $[0])",
    ],
)
def test_complete_legal_sizes_are_those_that_run(model_file, step):
    model = loop(step, inputs="float[n] x, float[t] table")
    result = infer(model_file(model), status=0)
    assert (result.json["legal_sizes_complete"], result.codes()) == (True, [])
    for n in range(1, 10):
        is_legal = all(eval(c["expr"], {"n": n, "t": 6}) for c in result.json["constraints"])
        assert is_legal == runs(model, x=n, table=6)


@pytest.mark.parametrize("table", [1018, 1019])
def test_a_scan_is_checked_in_every_trip_too(model_file, table):
    body = """last, picked = Scan<num_scan_inputs = 1, body = b (int64 k, float item) =>
        (int64 next, float part) {
          twice = Mul(k, $2); next = Mod(twice, $1019); part = Gather(table, k) }>($1, x)"""
    model = build("float[n] x, float[t] table", body, 17)
    result = infer(model_file(model), "--dims", f"n=600,t={table}")
    assert (result.status == 0) == runs(model, x=600, table=table)


def test_each_gear_is_run_through_every_trip(model_file):
    path = model_file(loop(BINS))
    flags = ["--input-shape", "x:-1", "--dynamic_dims", "2;6"]
    assert "illegal-size" in check(path, *flags, status=1).codes("error")
    assert "illegal-size" in run("memory", path, "--gears", "n=2,6", "--json").codes("error")
