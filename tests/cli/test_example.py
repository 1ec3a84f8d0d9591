"""The model that `make demo` checks."""

import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

from support import EXAMPLE, check, infer, run


def run_in_onnxruntime(height, width):
    session = onnxruntime.InferenceSession(EXAMPLE, providers=["CPUExecutionProvider"])
    outputs = session.run(None, {"image": np.ones((2, 3, height, width), np.float32)})
    return {o.name: list(a.shape) for o, a in zip(session.get_outputs(), outputs, strict=True)}


def test_the_script_writes_the_committed_file(tmp_path):
    script = EXAMPLE.with_name("export_tiny_detector.py")
    subprocess.run([sys.executable, script, tmp_path / "again.onnx"], check=True)
    assert (tmp_path / "again.onnx").read_bytes() == EXAMPLE.read_bytes()


def test_the_script_writes_the_committed_traffic(tmp_path):
    script = EXAMPLE.with_name("generate_traffic.py")
    subprocess.run([sys.executable, script, tmp_path / "again.csv"], check=True)
    committed = EXAMPLE.with_name("generated_traffic.csv").read_text()
    assert (tmp_path / "again.csv").read_text() == committed


@pytest.mark.parametrize(("height", "width"), [(25, 32), (64, 96), (121, 63)])
def test_legal_sizes_give_onnxruntimes_shapes(height, width):
    result = infer(EXAMPLE, "--dims", f"batch=2,height={height},width={width}", status=0)
    for name, shape in run_in_onnxruntime(height, width).items():
        assert result.shape(name) == shape


@pytest.mark.parametrize("height", [24, 33, 56])
def test_sizes_that_onnxruntime_rejects_are_illegal(height):
    with pytest.raises(Fail, match="Concat"):
        run_in_onnxruntime(height, 64)
    result = infer(EXAMPLE, "--dims", f"batch=2,height={height},width=64", status=1)
    assert "illegal-size" in result.codes("error")


def test_the_demo_shows_formulas_a_size_rule_and_the_command():
    text = run("check", EXAMPLE, "--soc", "Ascend310P3", status=0).stdout
    assert "ceil(height / " in text
    assert "height % 32 is 0 or 25..31" in text
    assert "atc " in text


def test_int64_decoding_misses_the_ai_core():
    result = check(EXAMPLE, status=0)
    assert "ai-cpu" in result.codes()
    assert "ai_cpu" in {p["engine"] for p in result.json["placement"] if p["op"] in ("Div", "Mod")}
