"""Files that a release stored open whole. They are never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import shapewright as sw
from op_test_support import PROBE
from support import parse_model, run

SAVED = Path(__file__).with_name("saved")
# The model of mixed-v1.plan. It has a float step, a border, a leak and a data-dependent size.
MIXED = """g (float[n, 1, h, 8] x, int64[n, len] ids) => (smooth, scaled, mean, found)
  <float[1, 1, 3, 3] w = {1, 1, 1, 1, 1, 1, 1, 1, 1}, float[4] scales = {1, 1, 1.5, 1}> {
  first = Conv<pads = [1, 1, 1, 1]>(x, w)
  smooth = Conv<pads = [1, 1, 1, 1]>(first, w)
  scaled = Resize(x, , scales)
  mean = ReduceMean<axes = [2]>(x)
  parts = SpaceToDepth<blocksize = 2>(x)
  found = NonZero(ids)
}"""


def holds(now, then):
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return now == then


def test_a_plan_says_what_it_said():
    then = json.loads((SAVED / "mixed-v1.json").read_text())
    plan = sw.load_plan(SAVED / "mixed-v1.plan")
    assert holds(plan.to_dict(), then)
    assert sw.load_plan(plan.to_bytes()) == plan


def test_a_plan_serves_requests():
    model = onnxruntime.InferenceSession(parse_model(MIXED).SerializeToString())
    given = []

    def backend(inputs):
        given.append(inputs)
        return model.run(None, inputs)

    session = sw.Session(SAVED / "mixed-v1.plan", backend, allow_inexact=True)
    x = np.random.default_rng(0).random((1, 1, 10, 8), np.float32)
    request = {"x": x, "ids": np.array([[5, 0, 7]])}
    outputs = session.run(request)
    smooth, scaled, _, _ = model.run(None, request)
    assert given[0]["x"].shape == (1, 1, 16, 8)
    assert given[0]["ids"].tolist() == [[5, 0, 7, 9]]
    np.testing.assert_allclose(outputs["smooth"][:, :, :-1], smooth[:, :, :-1], rtol=1e-6)
    np.testing.assert_array_equal(outputs["scaled"], scaled)
    with pytest.raises(sw.UsageError, match="h % 2"):
        session.run({**request, "x": x[:, :, :9]})
    with pytest.raises(sw.UsageError, match="64"):
        session.run({**request, "x": np.zeros((1, 1, 66, 8), np.float32)})


def test_a_description_runs(tmp_path):
    description = shutil.copy(SAVED / "op_test-0.1.json", tmp_path)
    code = "def shifted(x, bias, scale, shift):\n    return scale * x + shift\n"
    (tmp_path / "reference.py").write_text(code)
    x = np.arange(7, dtype=np.float32)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", 3 * x)
    result = run("op", "test", PROBE, "--description", description, "--json", status=0).json
    shapes = [case["inputs"]["x"] for case in result["cases"]]
    cases = [[2, 3, 16], [3], [7], [5]]
    assert [shape for shape in cases if shape not in shapes] == []
    assert {shape[-1] for shape in shapes if shape not in cases} == {8, 16}
    assert result["compared"] == len(shapes) - 1
