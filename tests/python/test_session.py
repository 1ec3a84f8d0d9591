"""Session against unpadded runs in ONNX Runtime."""

import gc
import logging
import pickle
import runpy
import sys
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import shapewright as sw
from processes import python
from session_models import attention, echo, on_cpu, pooled
from support import EXAMPLE, ROOT, parse_model

RNG = np.random.default_rng(5)
ATTENTION, ATTEND = sw.load(attention()), on_cpu(attention())
GEARS = [{"batch": 2, "seq": 4}, {"batch": 2, "seq": 16}]
ECHO_PLAN = ROOT / "tests" / "data" / "echo.plan"
ECHO = on_cpu(echo())


def tokens(batch, seq):
    return {"ids": RNG.integers(0, 50, (batch, seq)), "mask": np.ones((batch, seq), np.int64)}


def image(n, h, w):
    return {"x": RNG.integers(0, 9, (n, 3, h, w)).astype("f4"), "ids": RNG.integers(0, 9, (n, w))}


def assert_answers(session, inputs, reference):
    for got, wanted in zip(session.run(inputs).values(), reference(inputs), strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-5, strict=True)


def test_every_size_on_three_tiers():
    seen = set()

    def geared(inputs):
        seen.add(inputs["ids"].shape)
        return {"hidden": ATTEND(inputs)[0]}

    session = sw.Session(ATTENTION, geared, gears=GEARS, dynamic=ATTEND)
    for batch in (1, 2, 3):
        for seq in range(1, 19):
            assert_answers(session, tokens(batch, seq), ATTEND)
    assert seen == {(2, 4), (2, 16)}
    counts = session.statistics()
    assert (counts.exact, counts.padded, counts.dynamic, counts.failed) == (2, 30, 22, 0)
    assert "30 padded" in str(counts)


def test_a_broadcast_mask_is_never_padded():
    inputs = {**tokens(2, 3), "mask": np.ones((2, 1), np.int64)}
    assert_answers(sw.Session(ATTENTION, ATTEND, GEARS, dynamic=True), inputs, ATTEND)
    with pytest.raises(sw.UsageError, match="padding needs mask_len == seq"):
        sw.Session(ATTENTION, ATTEND, GEARS).run(inputs)


def test_an_exact_gear_gets_and_gives_the_arrays_themselves():
    inputs, addresses = tokens(2, 4), []

    def backend(given):
        assert given["ids"] is inputs["ids"]
        hidden = np.zeros((2, 4, 8), np.float32)
        addresses.append(hidden.ctypes.data)
        return [hidden]

    assert [sw.Session(ATTENTION, backend, GEARS).run(inputs)["hidden"].ctypes.data] == addresses


@pytest.mark.parametrize("seq", [3, 4])
def test_nothing_that_was_handed_out_is_overwritten(seq):
    reused, recorded = np.empty((2, 4, 8), np.float32), []

    def backend(inputs):
        recorded.append(inputs["ids"])
        reused[...] = ATTEND(inputs)[0]
        return reused

    session = sw.Session(ATTENTION, backend, GEARS)
    requests = [tokens(2, seq) for _ in range(5)]
    results = [session.run(request)["hidden"] for request in requests]
    del session
    for request, result, ids in zip(requests, results, recorded, strict=True):
        np.testing.assert_allclose(result, ATTEND(request)[0], atol=1e-5)
        np.testing.assert_array_equal(ids[:, :seq], request["ids"])


def test_a_leak_needs_consent():
    model, backend = sw.load(pooled()), on_cpu(pooled())
    with pytest.raises(sw.UsageError, match=r'output "mean".*node "pool".*allow_inexact'):
        sw.Session(model, backend, "t=4,8")
    session = sw.Session(model, backend, "t=4,8", allow_inexact=True, fills={"x": 2})
    assert session.run({"x": [[6, 6]]})["mean"].tolist() == [4]


def test_a_symbol_that_would_leak_and_never_changes_must_match():
    session = sw.Session(sw.load(pooled()), on_cpu(pooled()), "n=2,t=8;n=4,t=8")
    assert_answers(session, {"x": RNG.random((3, 8), np.float32)}, on_cpu(pooled()))
    with pytest.raises(sw.UsageError, match="does not pad t"):
        session.run({"x": np.ones((3, 7), np.float32)})


def test_an_illegal_size_names_the_node_and_the_legal_ones():
    session = sw.Session(sw.load(EXAMPLE), pytest.fail)
    with pytest.raises(sw.UsageError, match=r"neck/cat2.*height % 32 is 0 or 25\.\.31"):
        session.run({"image": np.zeros((1, 3, 500, 512), np.float32)})


def test_a_symbol_that_is_only_part_of_a_dim():
    model = parse_model("g (float[seq] x, float[total] past) => (y) { y = Add(past, past) }")
    gears = [{"old": 3, "seq": 4}]
    session = sw.Session(sw.load(model), on_cpu(model), gears, input_shape="past:2 * old + seq")
    assert_answers(session, {"x": np.ones(3, "f4"), "past": np.ones(7, "f4")}, on_cpu(model))
    with pytest.raises(sw.UsageError, match=r'"past" is 8, but the model takes .*here 7'):
        session.run({"x": np.ones(3, "f4"), "past": np.ones(8, "f4")})


def test_fixed_shapes_scalars_and_dims_that_depend_on_the_data():
    model = parse_model(
        "g (float[5] x, float a) => (found, y) { found = NonZero(x) \n y = Neg(a) }"
    )
    session = sw.Session(sw.load(model), on_cpu(model))
    for x in ([0, 1, 0, 2, 0], [0] * 5):
        assert_answers(session, {"x": np.array(x, "f4"), "a": np.array(2, "f4")}, on_cpu(model))


@pytest.mark.parametrize("stored", ["NHWC", "NC1HWC0", "FRACTAL_NZ"])
@pytest.mark.parametrize("raw", [False, True])
def test_device_formats_and_largest_gear_buffers(stored, raw, caplog):
    def backend(inputs):
        y, z, total = ECHO(inputs)
        outputs = [sw.convert_format(y, "NCHW", stored), z, total]
        return [np.resize(output, 50_000) for output in outputs] if raw else outputs

    options = {"output_formats": {"y": stored}, "raw_outputs": raw}
    if raw and stored != "NHWC":
        with pytest.raises(sw.BackendError, match="whether C0 is 16 or 8"):
            sw.Session(ECHO_PLAN, backend, **options).run(image(2, 8, 8))
    session = sw.Session(ECHO_PLAN, backend, **options, c0=16 if raw else None)
    with caplog.at_level(logging.WARNING, "shapewright"):
        for sizes in ((1, 3, 3), (2, 8, 8), (2, 2, 19), (3, 9, 1)):
            assert_answers(session, image(*sizes), ECHO)
    assert [f'"y" comes as {stored}' in record.message for record in caplog.records] == [True]


def test_any_strides_in_and_out_and_an_nhwc_input():
    session = sw.Session(ECHO_PLAN, lambda inputs: [np.asfortranarray(y) for y in ECHO(inputs)])
    for inputs in (image(2, 8, 8), image(2, 5, 7)):
        assert_answers(session, {k: np.asfortranarray(v) for k, v in inputs.items()}, ECHO)
        moved = {**inputs, "x": inputs["x"].transpose(0, 2, 3, 1).copy()}
        np.testing.assert_array_equal(session.run(moved, {"x": "NHWC"})["y"], 2 * inputs["x"])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda y, z, total: [y, z], "2 outputs"),
        (lambda y, z, total: {"y": y, "z": z, "total": total}, "total"),
        (lambda y, z, total: [y, z, None], "NoneType"),
        (lambda y, z, total: [y, z, total[0]], r"\[3\], but the model gives \[1, 3\]"),
        (lambda y, z, total: [y.astype(float), z, total], "float64"),
        (lambda y, z, total: [y.transpose(0, 2, 3, 1), z, total], "its shape in NHWC"),
    ],
)
def test_a_wrong_answer_is_an_error_and_the_session_goes_on(spoil, words):
    spoils = [lambda *outputs: outputs, spoil]
    session = sw.Session(ECHO_PLAN, lambda inputs: spoils.pop()(*ECHO(inputs)))
    with pytest.raises(sw.BackendError, match=words):
        session.run(image(1, 2, 2))
    assert_answers(session, image(1, 2, 2), ECHO)


def test_a_raw_buffer_that_is_too_small():
    session = sw.Session(
        ECHO_PLAN, lambda inputs: [y.ravel()[1:] for y in ECHO(inputs)], raw_outputs=True
    )
    with pytest.raises(sw.BackendError, match="too small"):
        session.run(image(1, 2, 2))


def test_the_backends_own_exception_passes_through():
    session = sw.Session(ECHO_PLAN, lambda inputs: inputs["absent"])
    with pytest.raises(KeyError):
        session.run(image(1, 2, 2))
    gc.collect()
    assert session.statistics().pool["buffers_in_use"] == 0


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda run: run({"ids": tokens(1, 3)["ids"]}), '"mask" is missing'),
        (lambda run: run({**tokens(1, 3), "mask": np.ones((1, 3))}), "wrong dtype"),
        (lambda run: run({**tokens(1, 3), "mask": [1, 1, 1]}), "wrong rank"),
        (lambda run: run({**tokens(1, 3), "mask": [[1] * 3] * 2}), "disagree on batch"),
        (lambda run: run(tokens(1, 17)), "top gear has .*=16"),
        (lambda run: run([1]), "a dict"),
        (lambda run: run(tokens(1, 3), {"x": "NHWC"}), "no input"),
        (lambda _: sw.Session(ATTENTION, "backend", GEARS), "callable"),
        (lambda _: sw.Session(ATTENTION, ATTEND, GEARS, cache_size=0), "cache_size"),
        (lambda _: sw.Session(ATTENTION, ATTEND, GEARS, alow_inexact=True), "alow_inexact"),
        (lambda _: sw.Session(ATTENTION, ATTEND, GEARS, output_formats={"h": "NZ"}), "no output"),
        (lambda _: sw.Session(ECHO_PLAN, ECHO, GEARS), "no option for a plan"),
        (lambda _: sw.Session(sw.load(EXAMPLE), ECHO, "height=500,width=512"), "not legal"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(sw.UsageError, match=words):
        call(sw.Session(ATTENTION, pytest.fail, GEARS).run)


def test_a_full_pool_names_what_the_caller_keeps():
    session = sw.Session(ATTENTION, ATTEND, GEARS, pool_capacity="4kB")
    kept = []
    with pytest.raises(sw.OutOfMemoryError, match='buffers by output "hidden"'):
        kept.extend(session.run(tokens(2, 15)) for _ in range(9))
    kept.clear()
    assert_answers(session, tokens(2, 15), ATTEND)
    session.trim()
    assert session.statistics().pool["bytes_idle"] == 0


class Compiling:
    def __init__(self):
        self.compiled = []
        self.may_finish = threading.Event()

    def prepare(self, dims):
        self.compiled.append(dims["seq"])
        assert self.may_finish.wait(60)

    def __call__(self, inputs):
        assert inputs["ids"].shape[1] in self.compiled
        return ATTEND(inputs)


def test_gears_are_prepared_ahead_and_once():
    backend = Compiling()
    session = sw.Session(ATTENTION, backend, GEARS)
    ahead = session.prepare({"seq": 16})
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda k: assert_answers(session, tokens(1, k), ATTEND), range(1, 17))
        with pytest.raises(TimeoutError):
            ahead.result(0.01)
        backend.may_finish.set()
        assert len(list(answers)) == 16
    session.prepare().result()
    assert sorted(backend.compiled) == [4, 16]


def test_a_request_need_not_wait_and_a_failure_is_reported():
    backend = Compiling()
    session = sw.Session(ATTENTION, backend, GEARS, prepare_timeout=0.001)
    with pytest.raises(sw.TimeoutError, match="seq=4"):
        session.run(tokens(1, 3))
    backend.may_finish.set()
    session.prepare(0).result()
    backend.compiled = None
    with pytest.raises(sw.BackendError, match="AttributeError"):
        session.prepare(1).result()


def test_exit_while_a_gear_is_being_prepared():
    script = """
        import sys, time, numpy as np, shapewright as sw
        def backend(inputs): ...
        backend.prepare = lambda dims: [time.sleep(0.01) for _ in range(99999)]
        session = sw.Session(sys.argv[1], backend, prepare_timeout=0.05)
        try:
            session.run({"x": np.ones((1, 3, 1, 1), "f4"), "ids": [[1]]})
        except TimeoutError:
            print("late")
    """
    assert "late" in python(script, ECHO_PLAN)


def test_a_session_in_a_cycle_is_collected():
    class Service:
        def __init__(self):
            self.session = sw.Session(ECHO_PLAN, self.infer)

        def infer(self, inputs): ...

    service = weakref.ref(Service())
    gc.collect()
    assert service() is None


def test_a_plan_is_saved_and_pickled(tmp_path):
    plan = ATTENTION.plan(traffic={"seq": [3, 4, 30]}, k=2)
    plan.save(tmp_path / "a.plan")
    assert sw.load_plan(tmp_path / "a.plan") == pickle.loads(pickle.dumps(plan)) == plan
    assert_answers(sw.Session(tmp_path / "a.plan", ATTEND), tokens(1, 29), ATTEND)
    (tmp_path / "a.onnx").write_bytes(attention().SerializeToString())
    plan.check_model(tmp_path / "a.onnx")
    with pytest.raises(sw.FileError, match="another model"):
        plan.check_model(EXAMPLE)


def test_a_plan_notices_when_external_weights_that_it_read_change(tmp_path):
    def save(table):
        model = parse_model(
            "g (int64[n] ids) => (y) { rows = Gather(table, ids) \n y = ReduceSum(rows) }",
            weights={"table": np.float32(table)},
        )
        (tmp_path / "weights").unlink(missing_ok=True)
        onnx.save(model, path, save_as_external_data=True, location="weights", size_threshold=0)

    path = tmp_path / "m.onnx"
    save([[0, 0], [1, 2]])
    plan = sw.load_plan(sw.load(path).plan("n=4,8").to_bytes())
    assert plan.padding.outputs["y"].verdict == "exact"
    plan.check_model(path)
    save([[0, 3], [1, 2]])
    with pytest.raises(sw.FileError, match="other weights"):
        plan.check_model(path)
    with pytest.raises(sw.FileError, match="other weights"):
        sw.replay(sw.load(path), plan, pytest.fail)
    (tmp_path / "weights").unlink()
    with pytest.raises(sw.FileError, match="missing"):
        plan.check_model(path)


def test_replay():
    plan = ATTENTION.plan(GEARS)
    result = sw.replay(ATTENTION, plan, ATTEND, dynamic=True, verify=True, values={"ids": (0, 49)})
    requests = result.strategies["gears"]["requests"]
    assert {request["path"] for request in requests} == {"exact", "padded"}
    assert {min(request["sizes"][1:]) for request in requests} >= {1, 3, 4, 5, 9, 15, 16}
    assert result.ok
    assert result.to_latency_table().count("\n") == 3
    wrong = sw.replay(ATTENTION, plan, lambda x: ATTEND(x)[0] + 1, reference=ATTEND, verify=True)
    assert [d.code for d in wrong.diagnostics] == ["outputs-differ"]


def test_many_sizes_are_inferred_in_the_background():
    model, dims, futures = sw.load(EXAMPLE), {"batch": 1, "width": 32}, []
    for dims["height"] in (32, 64, 96):
        futures.append(model.infer_async(dims=dims))
    assert [future.result().outputs[0].shape[2] for future in futures] == [4, 8, 12]


def test_the_examples(monkeypatch, capsys):
    class InferSession:
        """As strict about sizes as a geared model."""

        def __init__(self, device, path):
            self.run = on_cpu(attention())

        def infer(self, feeds, mode):
            assert mode == "dymdims"
            assert feeds[0].shape in ((2, 4), (2, 16))
            return self.run(dict(zip(("ids", "mask"), feeds, strict=True)))

    interface = types.SimpleNamespace(InferSession=InferSession)
    for name in ("ais_bench", "ais_bench.infer", "ais_bench.infer.interface"):
        monkeypatch.setitem(sys.modules, name, interface)
    example = runpy.run_path(str(ROOT / "examples" / "session_ais_bench.py"))
    session = example["open_session"](ATTENTION.plan(GEARS), "model.om")
    assert_answers(session, tokens(1, 9), ATTEND)

    runpy.run_path(str(ROOT / "examples" / "session_onnxruntime.py"), run_name="__main__")
    assert "1 exact, 1 padded, 1 dynamic" in capsys.readouterr().out


def test_a_row_that_is_masked_throughout_is_not_padded():
    inputs = tokens(2, 3)
    inputs["ids"][0] = 0
    inputs["mask"][0, :2] = 0
    assert_answers(sw.Session(ATTENTION, ATTEND, GEARS), inputs, ATTEND)
    inputs["mask"][1] = 0
    for order in "CF":
        inputs["mask"] = np.asarray(inputs["mask"], order=order)
        assert_answers(sw.Session(ATTENTION, ATTEND, GEARS, dynamic=True), inputs, ATTEND)
        with pytest.raises(sw.UsageError, match='"mask" masks a whole row'):
            sw.Session(ATTENTION, ATTEND, GEARS).run(inputs)


@pytest.mark.parametrize("dynamic", [True, ECHO])
def test_output_formats_describe_one_backend(dynamic):
    def backend(inputs):
        y, z, total = ECHO(inputs)
        return [y.transpose(0, 2, 3, 1), z, total]

    session = sw.Session(ECHO_PLAN, backend, dynamic=dynamic, output_formats={"y": "NHWC"})
    for n in (1, 9):
        assert_answers(session, image(n, 3, 3), ECHO)


def test_a_gear_may_be_empty():
    model = parse_model("g (float[past] a, float[n] b) => (y) { y = Concat<axis = 0>(a, b) }")
    session = sw.Session(sw.load(model), on_cpu(model), [{"past": 0, "n": 4}])
    assert_answers(session, {"a": np.ones(0, "f4"), "b": np.ones(3, "f4")}, on_cpu(model))


def test_a_refusal_names_what_would_be_exact():
    with pytest.raises(sw.UsageError, match="padding only n is exact"):
        sw.Session(sw.load(pooled()), ATTEND, "n=2,t=4;n=4,t=8")
    with pytest.raises(sw.UsageError, match='"mask" padded by'):
        model = parse_model("g (float[n] mask) => (y) { y = Softmax(mask) }")
        sw.Session(sw.load(model), ATTEND, "n=4,8")


def test_a_child_of_fork_prepares_again_what_its_parent_had_begun():
    script = """
        import os, sys, threading, warnings, numpy as np, shapewright as sw
        warnings.simplefilter("ignore", DeprecationWarning)
        parent, begun, forked = os.getpid(), threading.Event(), threading.Event()
        def backend(inputs):
            return [inputs["x"], inputs["ids"], np.zeros((1, 3), "f4")]
        backend.prepare = lambda dims: os.getpid() != parent or begun.set() or forked.wait()
        session = sw.Session(sys.argv[1], backend)
        session.prepare(0)
        begun.wait()
        if os.fork() == 0:
            print(session.run({"x": np.ones((1, 3, 1, 1), "f4"), "ids": [[5]]})["z"], flush=True)
            os._exit(0)
        forked.set()
        os.wait()
    """
    assert "[[5]]" in python(script, ECHO_PLAN)


def test_a_preparation_that_fails_in_the_background_is_logged(caplog):
    backend = Compiling()
    backend.compiled = None
    session = sw.Session(ATTENTION, backend, GEARS, dynamic=ATTEND, prepare_timeout=0.001)
    assert session.prepare(0).exception()
    backend.compiled = []
    for _ in range(2):
        assert_answers(session, tokens(1, 3), ATTEND)
    backend.may_finish.set()
    assert ["AttributeError" in record.message for record in caplog.records] == [True]
