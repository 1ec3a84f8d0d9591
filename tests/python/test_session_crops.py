"""allow_inexact accepts values that differ, and never gives other elements."""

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


def test_a_decoder_pads_its_new_tokens_and_not_its_cache():
    model = only(build("float[past] a, float[n] b", "y = Concat<axis=0>(a, b)", 18), "y")
    on_cpu = runtime.load(model, reference=False)
    gears = "past=4,n=2;past=8,n=4"
    session = sw.Session(sw.load(model), lambda x: on_cpu(None, x), gears, allow_inexact=True)
    new = np.float32([7])
    assert session.run({"a": np.ones(4, "f4"), "b": new})["y"].tolist() == [1, 1, 1, 1, 7]
    with pytest.raises(sw.UsageError, match="must match a gear in past"):
        session.run({"a": np.ones(3, "f4"), "b": new})
