"""The tutorial's commands give the output that it shows."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from manual import matches, steps
from support import BINARY, SANITIZER_OPTIONS


def test_the_tutorial_runs(tmp_path):
    tutorial = steps("docs/writing-an-operator.md")
    assert len(tutorial) == 12
    path = f"{BINARY.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = {**SANITIZER_OPTIONS, **os.environ, "PATH": path, "LD_PRELOAD": ""}
    outputs = []
    for command, shown in tutorial:
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == ("error[" in shown), command + done.stdout + done.stderr
        assert matches(shown, done.stdout), command + "\n" + done.stdout
        outputs.append(done.stdout)

    # The new operator has no finding of any kind, on either chip.
    assert outputs[1].startswith("Modelled timeline")
    assert "Ascend910B3, Ascend310P3 in float16, float32" in outputs[1]
    assert "compiled nothing" in outputs[5]
    assert 5 < float(re.search(r"vector utilisation +([\d.]+)%", outputs[9])[1]) < 15
    assert float(re.search(r"([\d.]+)% of memory's", outputs[9])[1]) > 90
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
