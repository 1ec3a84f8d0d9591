"""allow_inexact accepts values that differ, and never gives other elements."""

import contextlib

import numpy as np
import pytest

import runtime
import shapewright as sw
from graph_text import build, only

# It leaks by the graph, and changes no value.
LEAK = "mean = ReduceMean(x); zero = Mul(mean, $0.0); t = Add(x, zero)"
GEARS = "b=2,h=4,w=4;b=3,h=8,w=8"
MOVED = {
    "flattened": "y = Reshape(t, $[0,-1])",
    "a token appended": "new = Slice(t, $[0], $[1], $[2]); y = Concat<axis=2>(t, new)",
    "two scales joined": """half = Slice(t, $[0], $[9999999999], $[2], $[2])
        y = Concat<axis=2>(t, half)""",
    "reversed": "y = Slice(t, $[-1], $[-9999999999], $[2], $[-1])",
    "the last one": "last = Gather<axis=2>(t, $-1); y = Relu(last)",
    "rolled": """end = Slice(t, $[-1], $[9999999999], $[2]); rest = Slice(t, $[0], $[-1], $[2])
        y = Concat<axis=2>(end, rest)""",
    "tiled": "y = Tile(t, $[1,1,2])",
    "reshaped across": "size = Shape(t); to = Gather(size, $[0,2,1]); y = Reshape(t, to)",
    "the one before the first pad": """row = Gather(x, $0); line = Gather(row, $0)
        is_pad = Equal(line, $-7.0); ones = Cast<to=6>(is_pad); first = ArgMax(ones)
        last = Sub(first, $1); y = Gather<axis=2>(t, last)""",
    "the end of a table": """size = Shape<start=2>(t); from = Neg(size); table = Range($0, $40, $1)
        y = Slice(table, from, $[99])""",
    "scanned from the end": """y = Scan<num_scan_inputs=1, scan_input_axes=[2],
        scan_input_directions=[1], scan_output_axes=[2],
        body = b (float[b,h] item) => (float same) { same = Identity(item) }>(t)""",
    "the last of a sequence": "items = SplitToSequence<axis=2>(t); y = SequenceAt(items, $-1)",
    "written at the end": """first = Slice(t, $[0], $[1], $[2]); size = Shape(first)
        at = ConstantOfShape<value=int64[1] {-1}>(size)
        y = ScatterElements<axis=2>(t, at, first)""",
    "one hot at the end": "size = Shape<start=2>(t); y = OneHot($[-1], size, $[0.0,1.0])",
    "a position in the flattened": "flat = Reshape(t, $[0,-1]); y = ArgMax<axis=1>(flat)",
    "the top positions in it": "flat = Reshape(t, $[0,-1]); top, y = TopK(flat, $[1])",
}
IN_PLACE = {
    "as it is": "y = Relu(t)",
    "flattened and split again": """flat = Reshape(t, $[0,-1]); soft = Softmax(flat)
        none = Mul(soft, $0.0); same = Add(flat, none); size = Shape(x); y = Reshape(same, size)""",
    "a class token before the patches": """flat = Reshape(t, $[0,-1])
        first = Slice(flat, $[0], $[1], $[1]); all = Concat<axis=1>(first, flat)
        soft = Softmax(all); none = Mul(soft, $0.0); same = Add(all, none)
        y = Gather<axis=1>(same, $0)""",
    "the best of the flattened": """flat = Reshape(t, $[0,-1]); top, at = TopK(flat, $[1])
        y = GatherElements<axis=1>(flat, at)""",
    "its row": """flat = Reshape(t, $[0,-1]); at = ArgMax<axis=1>(flat); w = Shape<start=2>(t)
        y = Div(at, w)""",
    "rolled and pooled": MOVED["rolled"].replace("y =", "r =") + "; y = ReduceMax(r, $[1,2])",
}


def open_session(body):
    model = only(build("float[b,h,w] x", f"{LEAK}; {body}", 18), "y")
    on_cpu = runtime.load(model, reference=False)
    plan = sw.load(model).plan(GEARS)
    session = sw.Session(
        sw.load_plan(plan.to_bytes()), lambda x: on_cpu(None, x), allow_inexact=True
    )

    def assert_answers(*shape):
        feed = {"x": np.arange(1, 1 + np.prod(shape), dtype="f4").reshape(shape)}
        np.testing.assert_array_equal(session.run(feed)["y"], on_cpu(None, feed)[0], strict=True)

    return plan, assert_answers


@pytest.mark.parametrize("kind", MOVED)
def test_what_would_move_is_not_padded(kind):
    plan, assert_answers = open_session(MOVED[kind])
    assert "cannot-crop" in [diagnostic.code for diagnostic in plan.diagnostics]
    with pytest.raises(sw.UsageError, match=r"other elements.*--cut-at"):
        assert_answers(2, 2, 3)
    assert_answers(1, 4, 4)


@pytest.mark.parametrize("kind", IN_PLACE)
def test_what_stays_in_place_is_padded(kind):
    plan, assert_answers = open_session(IN_PLACE[kind])
    assert plan.padding.outputs["y"].verdict != "exact"
    assert_answers(1, 2, 3)


@pytest.mark.parametrize("body", [MOVED["flattened"], MOVED["tiled"], IN_PLACE["as it is"]])
def test_gears_count_as_served_what_a_session_serves(body):
    model = only(build("float[1,h,w] x", f"{LEAK}; {body}", 18), "y")
    on_cpu = runtime.load(model, reference=False)
    sizes = [(h, w) for h in range(1, 7) for w in range(1, 7)]
    traffic = dict(zip("hw", map(list, zip(*sizes, strict=True)), strict=True))
    gears = sw.load(model).gears(traffic, k=3)
    session = sw.Session(sw.load(model), lambda x: on_cpu(None, x), gears.dims, allow_inexact=True)
    served = 0
    for size in sizes:
        with contextlib.suppress(sw.UsageError):
            session.run({"x": np.ones((1, *size), "f4")})
            served += 1
    assert (gears.served, gears.unserved, gears.unpadded) == (served, 36 - served, 36 - served)


def test_replay_sees_a_leak_in_an_output_near_0():
    body = "mean = ReduceMean(x); t = Add(x, mean); low = Sub(t, $20.0); y = Exp(low)"
    model = only(build("float[1,n] x", body, 18), "y")
    on_cpu = runtime.load(model, reference=False)
    options = {"verify": True, "allow_inexact": True}
    plan = sw.load(model).plan("n=4,8")
    result = sw.replay(sw.load(model), plan, lambda x: on_cpu(None, x), **options)
    assert "outputs-differ" in [diagnostic.code for diagnostic in result.diagnostics]


def test_a_decoder_pads_its_new_tokens_and_not_its_cache():
    model = only(build("float[past] a, float[n] b", "y = Concat<axis=0>(a, b)", 18), "y")
    on_cpu = runtime.load(model, reference=False)
    gears = "past=4,n=2;past=8,n=4"
    session = sw.Session(sw.load(model), lambda x: on_cpu(None, x), gears, allow_inexact=True)
    new = np.float32([7])
    assert session.run({"a": np.ones(4, "f4"), "b": new})["y"].tolist() == [1, 1, 1, 1, 7]
    with pytest.raises(sw.UsageError, match="must match a gear in past"):
        session.run({"a": np.ones(3, "f4"), "b": new})
