"""Helpers that build small ONNX models and run the shapewright binary on them."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.numpy_helper
import onnx.parser
import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SHAPEWRIGHT", ROOT / "build" / "bin" / "shapewright")).resolve()
EXAMPLE = ROOT / "examples" / "tiny_detector.onnx"

# A sanitizer's default exit status, 1, would pass for "the model has errors".
SANITIZER_OPTIONS = {
    # The unit tests check the one-definition rule, which is slow to do at every start.
    "ASAN_OPTIONS": "exitcode=99:detect_odr_violation=0:malloc_context_size=6",
    "UBSAN_OPTIONS": "exitcode=99",
    "LSAN_OPTIONS": f"suppressions='{ROOT}/tests/cli/leaks.supp':print_suppressions=0",
}


@dataclass(frozen=True)
class Run:
    """What one run of the binary did."""

    status: int
    stdout: str
    stderr: str

    @property
    def json(self) -> dict[str, Any]:
        return json.loads(self.stdout)

    def codes(self, severity: str | None = None) -> list[str]:
        """The codes of the diagnostics that a `--json` run printed."""
        return [d["code"] for d in self.json["diagnostics"] if severity in (None, d["severity"])]

    def shape(self, tensor: str) -> list[int | str | None] | None:
        """A tensor's shape as `infer --json` printed it."""
        return self.json["tensors"][tensor]["shape"]


def run(
    *args: object,
    status: int | None = None,
    stdin: bytes = b"",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Run:
    """Runs the binary. A crash or a hang fails the test, as does a status other than `status`."""
    done = subprocess.run(
        [BINARY, *map(str, args)],
        input=stdin,
        capture_output=True,
        cwd=cwd,
        env={**SANITIZER_OPTIONS, **os.environ, "LD_PRELOAD": "", **(env or {})},
        timeout=120,
        check=False,
    )
    result = Run(done.returncode, done.stdout.decode(), done.stderr.decode())
    expected = (0, 1, 2) if status is None else (status,)
    assert result.status in expected, f"status {result.status}\n{result.stderr}{result.stdout}"
    return result


def infer(model: Path, *flags: object, status: int | None = None) -> Run:
    """Runs `infer MODEL --json`."""
    return run("infer", model, "--json", *flags, status=status)


def check(model: Path, *flags: object, soc: str = "Ascend310P3", status: int | None = None) -> Run:
    """Runs `check MODEL --soc SOC --json`."""
    return run("check", model, "--soc", soc, "--json", *flags, status=status)


def skip_without_onnxruntime(done: Run) -> None:
    if "has no ONNX Runtime" in done.stderr:
        assert not os.environ.get("SHAPEWRIGHT_NEEDS_ONNXRUNTIME"), done.stderr
        pytest.skip("the build has no ONNX Runtime")


def seeds(default: str) -> range:
    """Those that SHAPEWRIGHT_SEEDS names, such as 1000..4999."""
    first, _, last = os.environ.get("SHAPEWRIGHT_SEEDS", default).partition("..")
    return range(int(first), int(last or first) + 1)


def parse_model(
    text: str,
    *,
    opset: int = 17,
    domains: Mapping[str, int] | None = None,
    weights: Mapping[str, np.ndarray] | None = None,
) -> onnx.ModelProto:
    """Builds a model from a graph in onnx.parser's syntax, which local functions may follow.

    For example: `g (float[n, 3] x) => (float[?, ?] y) { y = Relu(x) }`. `domains` adds opset
    imports, and `weights` initializers.
    """
    imports = ", ".join(f'"{name}": {v}' for name, v in {"": opset, **(domains or {})}.items())
    model = onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]>\n{text}")
    for name, array in (weights or {}).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    return model


def save_model(model: onnx.ModelProto, path: Path) -> Path:
    """Writes the model as it is, without checking it."""
    path.write_bytes(model.SerializeToString())
    return path
