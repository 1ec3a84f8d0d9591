"""sw.op_new and sw.op_test."""

import numpy as np
import pytest

import shapewright as sw
from op_test_support import PROBE, describe, probe


def test_the_result_is_the_commands(tmp_path):
    path = describe(tmp_path)
    attributes = {"fault": "unscaled", "scale": np.float32(0.5), "axes": (1, 2)}
    result = sw.op_test(
        PROBE, description=path, dtype=np.float32, input_shape={"x": [2, 8]}, attributes=attributes
    )
    assert not result.ok and (result.passed, result.failed) == (0, 1)
    assert result.findings[0].example.attributes["axes"] == "[1,2]"
    assert result.timeline.bytes_read == 64
    flags = ("--attr", "fault=unscaled", "--attr", "scale=0.5", "--attr", "axes=1,2")
    command = probe(path, "--input-shape", "x:2,8", *flags, status=1).json
    for key in ("diagnostics", "cases", "timeline"):
        assert result.to_dict()[key] == command[key]


def test_progress_can_cancel_a_sweep():
    def cancel(stage, done, total):
        if stage == "testing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sw.op_test(PROBE, dtype="float32", dims={"s": 5}, progress=cancel)


def test_bad_arguments_raise(tmp_path):
    assert sw.op_new("fresh", tmp_path / "a").op == "Fresh"
    with pytest.raises(sw.UsageError, match="already there"):
        sw.op_new("fresh", tmp_path / "a")
    with pytest.raises(sw.FileError):
        sw.op_test(tmp_path / "b")
    with pytest.raises(sw.ArgumentTypeError):
        sw.op_test(PROBE, attributes=["scale"])
