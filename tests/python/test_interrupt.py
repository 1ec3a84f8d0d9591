"""A signal's handler runs during a call, and what it raises ends the call."""

import collections
import contextlib
import os
import signal

import pytest

import shapewright as sw
from support import parse_model


@contextlib.contextmanager
def interrupted():
    """Python itself runs a handler once, after the call. This one waits for its third run."""
    runs = collections.Counter()

    def handle(_, frame):
        place = (frame.f_code, frame.f_lasti)
        runs[place] += 1
        if runs[place] == 3:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def doubling(levels):
    """A small file of functions that each call the next twice."""
    text = f"g (float[n] x) => (float[?] y) {{ y = own.f{levels}(x) }}"
    for level in range(levels + 1):
        op = f"own.f{level - 1}" if level else "Relu"
        text += f"""
            <domain: "own", opset_import: ["": 17, "own": 1]>
            f{level} (a) => (c) {{ b = {op}(a)\n c = {op}(b) }}"""
    return parse_model(text, domains={"own": 1})


CALLS = {
    "infer": lambda model, _: model.infer(),
    "check": lambda model, _: model.check("Ascend310P3"),
    "fix": lambda model, folder: model.fix(folder / "new.onnx", "Ascend310P3"),
    "memory": lambda model, _: model.memory(dims={"n": 4}),
    "padding": lambda model, _: model.padding("n"),
    "plan": lambda model, _: model.plan(gears=[{"n": 4}, {"n": 8}]),
    "gears": lambda model, _: model.gears({"n": [1, 2, 3]}),
}


@pytest.mark.parametrize("call", CALLS)
def test_work_on_a_model_stops(tmp_path, call):
    model = sw.load(doubling(19))
    for _ in range(2):
        with interrupted():
            CALLS[call](model, tmp_path)
    assert not list(tmp_path.iterdir())
    assert sw.load(doubling(1)).infer().ok


@pytest.mark.parametrize("has_writer", [False, True])
@pytest.mark.parametrize(
    "read",
    [sw.load, sw.load_plan, sw.inspect, sw.read_traffic, sw.describe_traffic, sw.plan_memory],
)
def test_waiting_for_a_pipe_stops(tmp_path, read, has_writer):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with contextlib.ExitStack() as stack:
        if has_writer:
            stack.callback(os.close, os.open(pipe, os.O_RDWR))
        with interrupted():
            read(pipe)
