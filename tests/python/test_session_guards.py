"""A request is padded only if it keeps what the proof needs. The truth is ONNX Runtime's."""

import numpy as np
import onnx
import pytest

import runtime
import shapewright as sw
from graph_text import build, only

X = np.array([[0.3, -0.2, 0.9]], "f4")
PLACES = "shape = Shape(x); n = Gather(shape, $1); places = Range($0, n, $1)"
BY_BIAS = """flip = Sub($1.0, mask); bias = Mul(flip, $-10000.0); scores = Add(x, bias)
    y = Softmax<axis={}>(scores)"""
BY_TEST = "scores = Where(open, x, $-1000000000.0); y = Softmax(scores)"


def serve(inputs, body, gears="n=4,8", opset=18, **options):
    """A function that says how a request was served, having checked its answer."""
    model = only(build(inputs, body, opset), "y")
    on_cpu = runtime.load(model, reference=False)
    plan = sw.load_plan(sw.load(model).plan(gears, fills=options.pop("fills", None)).to_bytes())

    def request(keep=..., **values):
        feed = {}
        for input in model.graph.input:
            dtype = onnx.helper.tensor_dtype_to_np_dtype(input.type.tensor_type.elem_type)
            feed[input.name] = np.asarray(values.get(input.name, X), dtype)
        try:
            got = sw.Session(plan, lambda x: on_cpu(None, x), **options).run(feed)["y"]
        except sw.UsageError:
            return "refused"
        np.testing.assert_allclose(got[keep], on_cpu(None, feed)[0][keep], atol=2e-3, strict=True)
        return "padded"

    return request


def verdict(inputs, body):
    return sw.load(only(build(inputs, body, 18), "y")).padding("n").outputs["y"].verdict


@pytest.mark.parametrize(
    ("index", "padded", "refused"),
    [
        ("i = Identity(at)", [0, 2], [-1, 3]),
        ("i = Sub(at, $1)", [1, 3], [0, 4]),
        ("i = Add(at, $[0,1])", [0, 1], [-1, 2]),
        ("narrow = Cast<to=6>(at); i = Cast<to=7>(narrow)", [1], [2**32 - 1]),
        ("i = Clip(at, $0, $2)", [-5, 9], []),
    ],
)
@pytest.mark.parametrize("op", ["Gather", "GatherElements", "GatherND"])
def test_an_index(index, padded, refused, op):
    read = {
        "Gather": "y = Gather<axis=1>(x, i)",
        "GatherElements": "j = Unsqueeze(i, $[0]); y = GatherElements<axis=1>(x, j)",
        "GatherND": """j = Unsqueeze(i, $[1]); rows = Mul(j, $0); pairs = Concat<axis=1>(rows, j)
            y = GatherND(x, pairs)""",
    }
    request = serve("float[1,n] x, int64[1] at", f"{index}; {read[op]}")
    paths = [request(at=[at]) for at in padded + refused]
    assert paths == ["padded"] * len(padded) + ["refused"] * len(refused)


FIRST_PAD = "is_pad = Equal(ids, $9); ones = Cast<to=6>(is_pad); first = ArgMax<axis=1>(ones)"
COUNT = "count = ReduceSum(ids, $[1])"


@pytest.mark.parametrize(
    ("index", "wanted"),
    [
        (f"{FIRST_PAD}; i = Identity(first)", "exact"),
        (f"{FIRST_PAD}; i = Sub(first, $1)", "leaks"),
        (f"{FIRST_PAD}; i = Add(first, $1)", "leaks"),
        (f"{FIRST_PAD}; j = Sub(first, $1); i = Max(j, $0)", "exact"),
        (f"{COUNT}; i = Sub(count, $1)", "exact"),
        ("j = Cos(x); k = Cast<to=7>(j); i = Slice(k, $[0], $[1], $[1])", "leaks"),
    ],
)
def test_an_index_that_the_graph_computes(index, wanted):
    body = f"{index}; y = GatherElements<axis=1>(x, i)"
    assert verdict("float[1,n] x, int64[1,n] ids", body) == wanted


def test_the_last_token_by_the_sum_of_a_mask():
    body = f"{COUNT}; i = Sub(count, $1); y = GatherElements<axis=1>(x, i)"
    request = serve("float[1,n] x, int64[1,n] ids", body)
    masks = ([1, 1, 1], [1, 0, 0], [0, 0, 0], [2, 1, 1])
    assert [request(ids=[mask]) for mask in masks] == ["padded"] * 2 + ["refused"] * 2


@pytest.mark.parametrize(
    ("length", "wanted"),
    [
        (f"{COUNT}; end = Identity(count)", "exact"),
        (f"{COUNT}; end = Add(count, $1)", "leaks"),
        ("j = Relu(x); k = Sqrt(j); l = ReduceSum(k, $[1]); end = Cast<to=7>(l)", "leaks"),
        ("j = Tanh(x); k = Greater(j, $0.0); l = Cast<to=7>(k); end = ReduceSum(l, $[1])", "exact"),
    ],
)
def test_a_length_that_the_graph_computes(length, wanted):
    body = f"""{PLACES}; {length}; open = Less(places, end); kept = Where(open, $1.0, $0.0)
        y = ReduceSum(kept)"""
    assert verdict("float[1,n] x, int64[1,n] ids", body) == wanted


def test_a_window():
    body = f"""{PLACES}; end = Add(start, width); before = Less(places, end)
        after = GreaterOrEqual(places, start); open = And(before, after); {BY_TEST}"""
    request = serve("float[1,n] x, int64[1] start, int64[1] width", body)
    for start in range(-3, 5):
        for width in range(5):
            is_fine = start + width <= 3 and max(start, 0) < start + width
            assert request(start=[start], width=[width]) == ("padded" if is_fine else "refused")


def test_lengths_that_no_verdict_needs_are_not_checked():
    body = f"{PLACES}; open = Less(places, end); y = Where(open, x, $0.0)"
    assert serve("float[1,n] x, int64[1] end", body)(end=[512]) == "padded"


@pytest.mark.parametrize(
    "read",
    [
        "y = ReverseSequence<batch_axis=0, time_axis=1>(x, end)",
        """steps = Reshape(x, $[-1,1,1]); short = Cast<to=6>(end)
        all, y = RNN<hidden_size=1>(steps, $[[[0.5]]], $[[[0.5]]], , short)""",
    ],
)
def test_lengths_at_which_the_model_would_fail(read):
    request = serve("float[1,n] x, int64[1] end", read, allow_inexact=True)
    assert [request(end=[end]) for end in (1, 3, 4)] == ["padded", "padded", "refused"]


@pytest.mark.parametrize("dtype", ["float", "float16", "double"])
def test_a_mask_is_read_by_value(dtype):
    request = serve(
        f"float[1,n] x, {dtype}[1,n] given", "mask = Cast<to=1>(given);" + BY_BIAS.format(1)
    )
    assert request(given=[[0, 1, 0]]) == request(given=[[0, 0.5, 0]]) == "padded"
    for closed in (0.0, -0.0, 1e-4, -1, np.nan):
        assert request(given=[[0, closed, 0]]) == "refused"


def test_a_mask_is_read_along_the_axis_of_its_softmax():
    request = serve("float[n,b] x, float[n,b] mask", BY_BIAS.format(0), "n=4,b=3;n=8,b=3")
    assert request(x=np.ones((3, 2)), mask=[[1, 1], [0, 1], [0, 0]]) == "padded"
    assert request(x=np.ones((3, 2)), mask=[[1, 0]] * 3) == "refused"


def test_two_masks_must_be_open_together():
    request = serve("float[1,n] x, bool[1,n] a, bool[1,n] b", f"open = And(a, b); {BY_TEST}")
    assert request(a=[[1, 1, 0]], b=[[0, 1, 1]]) == "padded"
    assert request(a=[[1, 0, 0]], b=[[0, 1, 1]]) == "refused"


def test_a_mask_that_is_added_as_it_comes():
    body = "deep = Cos(x); scores = Add(deep, bias); y = Softmax(scores)"
    request = serve("float[1,n] x, float[1,n] bias", body, fills={"bias": -1e9})
    assert request(bias=[[-1e9, 0, -1e9]]) == "padded"
    assert request(bias=[[-1e9, -2e9, -np.inf]]) == "refused"


@pytest.mark.parametrize(
    "closes",
    [
        "j = Cos(x); k = Greater(j, $0.0); open = And(k, mask)",
        """j = Cast<to=1>(mask); k = Unsqueeze(j, $[1]); l = MaxPool<kernel_shape=[1]>(k)
        open = Cast<to=9>(l)""",
    ],
)
def test_a_mask_that_cannot_be_checked_is_not_exact(closes):
    assert verdict("float[1,n] x, bool[1,n] mask", f"{closes}; {BY_TEST}") == "unknown"


DECODER = f"""{PLACES}; queries = Unsqueeze(places, $[1]); edge = Sub(queries, delay)
    past = LessOrEqual(places, edge); open = And(past, mask); tall = Transpose(x)
    scores = MatMul(tall, x); masked = Where(open, scores, $-10000.0); weights = Softmax(masked)
    mixed = MatMul(weights, tall)"""
DECODER_INPUTS = "float[1,n] x, bool[1,n] mask, int64[1] delay"


def test_the_rows_of_masked_queries_may_differ():
    request = serve(DECODER_INPUTS, f"{DECODER}; y = Identity(mixed)")
    assert request(slice(1, 3), mask=[[0, 1, 1]], delay=[0]) == "padded"
    assert request(mask=[[0, 0, 0]], delay=[0]) == "refused"
    assert request(mask=[[1, 1, 1]], delay=[1]) == "refused"


@pytest.mark.parametrize("spread", ["y = CumSum(mixed, $0)", "y = Gather(mixed, $0)"])
def test_unless_they_reach_other_positions(spread):
    request = serve(DECODER_INPUTS, f"{DECODER}; {spread}")
    assert request(mask=[[1, 1, 0]], delay=[0]) == "padded"
    assert request(mask=[[0, 1, 1]], delay=[0]) == "refused"


# Its masked queries have closed rows even when they come last.
BOTH_WAYS = """column = Transpose(mask); open = And(column, mask); tall = Transpose(x)
    scores = MatMul(tall, x); masked = Where(open, scores, $-10000.0); weights = Softmax(masked)
    raised = Add(tall, $1.0); mixed = MatMul(weights, raised); h = Transpose(mixed)
    own = Cast<to=1>(mask); other = Cast<to=1>(w)"""
SUM = "z = Mul(h, {}); y = ReduceSum(z)"
BEST = "low = Neg(h); z = Where({}, low, $-10000.0); y = ReduceMax(z)"
AGAIN = """s = MatMul(mixed, h); never = Log($0.0); t = Where({}, s, never)
    p = Softmax(t); z = MatMul(p, mixed); y = Transpose(z)"""
WINDOW = """z = Mul(h, {}); wide = Unsqueeze(z, $[0])
    k = ConstantOfShape<value=float[1] {{1}}>($[1,1,3])
    c = Conv<pads=[1,1]>(wide, k); y = Squeeze(c, $[0])"""


@pytest.mark.parametrize(
    ("reader", "right", "left"),
    [
        (SUM.format("own"), "padded", "padded"),
        (SUM.format("other"), "refused", "refused"),
        ("y = MatMul(own, mixed)", "padded", "padded"),
        ("y = MatMul(other, mixed)", "refused", "refused"),
        (BEST.format("mask"), "padded", "padded"),
        (BEST.format("w"), "refused", "refused"),
        (AGAIN.format("mask"), "padded", "padded"),
        (AGAIN.format("w"), "refused", "refused"),
        (WINDOW.format("own"), "padded", "refused"),
        (WINDOW.format("other"), "refused", "refused"),
        ("y = Gather<axis=1>(h, $[0])", "padded", "refused"),
        ("y = Gather<axis=1>(h, $[2])", "refused", "refused"),
        (
            """next = Slice(own, $[1], $[9999999999], $[1]); most = Slice(h, $[0], $[-1], $[1])
            z = Mul(most, next); y = ReduceSum(z)""",
            "refused",
            "refused",
        ),
    ],
)
def test_masked_rows_are_hidden_only_by_their_own_mask(reader, right, left):
    request = serve("float[1,n] x, bool[1,n] mask, bool[1,n] w", f"{BOTH_WAYS}; {reader}")
    by_position = "Transpose(z)" in reader or "Conv" in reader
    for mask, wanted in [([1, 1, 1], "padded"), ([1, 1, 0], right), ([0, 1, 1], left)]:
        keep = np.array([mask], bool) if by_position else ...
        assert request(keep, mask=[mask], w=[[1, 1, 1]]) == wanted, mask


@pytest.mark.parametrize(("dtype", "closed"), [("bool", 0), ("float", -np.inf)])
def test_fused_attention_makes_no_nan_of_a_closed_row(dtype, closed):
    inputs = f"float[1,1,n,2] x, {dtype}[1,1,n,n] mask"
    body = "y = Attention<is_causal=1>(x, x, x, mask)"
    request = serve(inputs, body, opset=23, fills={"mask": closed})
    x = np.linspace(-1, 1, 6).reshape(1, 1, 3, 2)
    for row, wanted in [([1, 0, 0], "padded"), ([0, 0, 1], "refused")]:
        is_open = np.array([[[[1, 1, 1], row, [1, 1, 1]]]])
        assert request(x=x, mask=np.where(is_open, 1, closed)) == wanted


def test_a_remainder_has_the_sign_that_fmod_gives_it():
    body = "i = Mod<fmod={}>(at, $3); y = Gather<axis=1>(x, i)"
    for fmod, served in [(0, "padded"), (1, "refused")]:
        request = serve("float[1,n] x, int64[1] at", body.format(fmod))
        assert (request(at=[4]), request(at=[-3]), request(at=[-1])) == ("padded", "padded", served)


def with_table(table):
    body = """shape = Shape(x); ends = Gather(shape, $[1,1]); bias = Slice(table, $[0,0], ends)
        flip = Sub($1.0, mask); closed = Mul(flip, $-10000.0); a = Add(x, closed)
        scores = Add(a, bias); y = Softmax(scores)"""
    model = only(build("float[1,n] x, float[1,n] mask", body, 18), "y")
    model.graph.initializer.append(onnx.numpy_helper.from_array(table.astype("f4"), "table"))
    return model


@pytest.mark.parametrize("side", [32, 512])
def test_a_stored_mask_is_read_whatever_its_size(side):
    ahead = np.arange(side) - np.arange(side)[:, None]
    irregular = np.random.default_rng(0).random((side, side)) < 0.5
    for is_open, wanted in [
        (abs(ahead) <= 1, "exact"),
        (ahead > 0, "unknown"),
        (irregular, "unknown"),
    ]:
        model = with_table(np.where(is_open, 0, -1e9))
        assert sw.load(model).padding("n").outputs["y"].verdict == wanted
    model = with_table(np.where(abs(ahead) <= 1, 0, -1e4))
    on_cpu = runtime.load(model, reference=False)
    feed = {"x": X, "mask": np.ones((1, 3), "f4")}
    got = sw.Session(sw.load(model), lambda x: on_cpu(None, x), "n=4,8").run(feed)["y"]
    np.testing.assert_allclose(got, on_cpu(None, feed)[0], atol=1e-6)


def test_a_plan_notices_when_an_external_bias_becomes_a_mask(tmp_path):
    path = tmp_path / "model.onnx"
    bias = np.random.default_rng(0).random((32, 32))
    onnx.save(with_table(bias), path, save_as_external_data=True, location="weights")
    plan = sw.load(path).plan("n=4,8")
    assert plan.padding.outputs["y"].verdict == "exact"
    plan.check_model(path)
    (tmp_path / "weights").write_bytes((bias * -1e9).astype("f4").tobytes())
    assert sw.load(path).padding("n").outputs["y"].verdict == "unknown"
    with pytest.raises(sw.FileError, match="other weights"):
        plan.check_model(path)


def test_a_row_that_every_request_closes_is_not_exact():
    body = DECODER.replace("delay", "$1") + "; y = Identity(mixed)"
    assert verdict(DECODER_INPUTS, body) == "unknown"


@pytest.mark.parametrize(
    ("mask", "fine", "broken"),
    [("int32[b,n]", [[0, 1, 0]], [[0, 0, 0]]), ("int32[b]", [2], [0]), ("int32[b]", [3], [4])],
)
def test_fused_attention(mask, fine, broken):
    body = "y = ms.MultiHeadAttention<num_heads=2>(x, x, x, , mask)"
    request = serve(f"float[b,n,4] x, {mask} mask", body, "b=1,n=4;b=1,n=8")
    x = np.linspace(-1, 1, 12).reshape(1, 3, 4)
    assert (request(x=x, mask=fine), request(x=x, mask=broken)) == ("padded", "refused")


def test_a_size_that_is_tied_to_a_formula():
    body = "half = Slice(x, $[0], $[999999999999], $[0], $[2]); y = Mul(half, gain)"
    request = serve("float[n] x, float[m] gain", body, "n=8,m=4;n=16,m=8")
    assert request(x=np.ones(6), gain=[1, 2, 3]) == "padded"
    assert request(x=np.ones(6), gain=[2]) == "refused"
    # The gear must keep the tie too.
    request = serve("float[n] x, float[m] gain", body, "n=2,m=4;n=16,m=8")
    assert request(x=np.ones(1), gain=[2]) == "padded"


def test_allow_inexact_waives_masks_and_never_indices():
    model = only(
        build(
            "float[1,n] x, bool[1,n] open, int64[1] at", f"{BY_TEST}; z = Gather<axis=1>(y, at)", 18
        ),
        "z",
    )
    on_cpu = runtime.load(model, reference=False)
    session = sw.Session(sw.load(model), lambda x: on_cpu(None, x), "n=4,8", allow_inexact=True)
    request = {"x": X, "open": np.zeros((1, 3), bool), "at": np.array([0])}
    assert session.run(request)["z"].tolist() == [[0.25]]
    with pytest.raises(sw.UsageError, match=r'"at" reaches outside.*Gather@z.*dynamic backend'):
        session.run({**request, "at": np.array([-1])})


def test_a_mask_with_strides_or_in_nhwc():
    body = BY_BIAS.format(3)
    model = only(build("float[1,2,1,n] x, float[1,2,1,n] mask", body, 18), "y")
    on_cpu = runtime.load(model, reference=False)
    session = sw.Session(sw.load(model), lambda x: on_cpu(None, x), "n=4,8", dynamic=True)
    for mask in ([[1, 0, 0], [0, 0, 1]], [[1, 1, 1], [0, 0, 0]]):
        feed = {"x": np.ones((1, 2, 1, 3), "f4"), "mask": np.float32(mask).reshape(1, 2, 1, 3)}
        moved = feed["mask"].transpose(0, 2, 3, 1)
        for given in (moved, moved.copy()):
            got = session.run({**feed, "mask": given}, {"mask": "NHWC"})["y"]
            np.testing.assert_allclose(got, on_cpu(None, feed)[0], atol=1e-6)
    assert (session.statistics().padded, session.statistics().dynamic) == (2, 2)
