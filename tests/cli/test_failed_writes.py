"""A write that fails or is cut short leaves the folder as it was."""

import os
import resource
import signal
import subprocess

import numpy as np
import onnx
import pytest

from support import BINARY, EXAMPLE, SANITIZER_OPTIONS, parse_model, run, skip_without_onnxruntime

SOC = ("--soc", "Ascend310P3")
RAW = ("--format", "ND", "--dtype", "float32", "--shape", "64")
WRITERS = {
    "infer": ("infer", EXAMPLE, "-o"),
    "check": ("check", EXAMPLE, *SOC, "--html"),
    "fix": ("fix", EXAMPLE, *SOC, "-o"),
    "fix with weights": ("fix", "external.onnx", *SOC, "-o"),
    "plan": ("plan", EXAMPLE, "-o"),
    "restore": ("restore", "raw.bin", *RAW, "-o"),
    "pdist": ("pdist", "points.npy", "-o"),
    "replay": ("replay", "relu.onnx", "--gears", "n=4,8", "--trace"),
}


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "raw.bin").write_bytes(bytes(256))
    np.save(tmp_path / "points.npy", np.eye(20, dtype=np.float32))
    weights = {"w": np.ones(512, np.float32)}
    model = parse_model("g (float[512] x) => (float[512] y) { y = Add(x, w) }", weights=weights)
    onnx.save(model, tmp_path / "external.onnx", save_as_external_data=True, location="weights")
    onnx.save(parse_model("g (float[n] x) => (float[n] y) { y = Relu(x) }"), tmp_path / "relu.onnx")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def has_unnamed_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        return False
    return True


# At the size limit a write fails, as on a full disk, or else SIGXFSZ ends the process at once, as
# Ctrl-C would, but always in the middle of the file.
def cut_short(command, folder, is_killed):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    env = {**SANITIZER_OPTIONS, **os.environ}
    done = subprocess.run(
        [BINARY, *command], cwd=folder, env=env, preexec_fn=limit, capture_output=True, check=False
    )
    assert done.returncode == (-signal.SIGXFSZ if is_killed else 2)
    assert is_killed or b"cannot write" in done.stderr


@pytest.mark.parametrize("is_killed", [False, True], ids=["full", "killed"])
@pytest.mark.parametrize("writer", WRITERS)
def test_the_earlier_files_stay_and_no_other_appears(inputs, writer, is_killed):
    if is_killed and not has_unnamed_files(inputs):
        pytest.skip("this file system keeps a killed process's temporary file")
    command = [*WRITERS[writer], "out/result"]
    first = run(*command, cwd=inputs)
    skip_without_onnxruntime(first)
    assert first.status == 0, first.stderr
    for path in (inputs / "out").iterdir():
        # In protobuf this is one more field, so a model still says whose the weights are.
        path.write_bytes(path.read_bytes() + b"\x32\x03old")
    before = contents(inputs / "out")

    cut_short(command, inputs, is_killed)
    assert contents(inputs / "out") == before


def test_weights_that_came_along_do_not_stay_without_their_model(inputs):
    cut_short(["infer", "external.onnx", "-o", "out/m.onnx"], inputs, is_killed=False)
    assert contents(inputs / "out") == {}


def test_half_an_operator_is_not_left_behind(tmp_path):
    cut_short(["op", "new", "my_add"], tmp_path, is_killed=False)
    assert contents(tmp_path) == {}
