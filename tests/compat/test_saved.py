"""Files that a release stored open whole. They are never written again."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import shapewright as sw
from graph_text import build, only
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

# The models of the other plans, with their gears.
SMALL = {
    "masked": (
        "float[batch,n] x, float[batch,n] mask",
        """flip = Sub($1.0, mask); bias = Mul(flip, $-10000.0); scores = Add(x, bias)
        y = Softmax(scores)""",
        "batch=2,n=4;batch=4,n=8",
    ),
    "indexed": ("float[n] x, int64[1] at", "y = Gather(x, at)", "n=4,8"),
    "flat": ("float[2,n] x", "y = Flatten<axis=0>(x)", "n=4,8"),
}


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


def answer(file, **request):
    model = only(build(*SMALL[file.partition("-")[0]][:2], 18), "y").SerializeToString()
    on_cpu = onnxruntime.InferenceSession(model)
    plan = sw.load_plan(sw.load_plan(SAVED / file).to_bytes())
    session = sw.Session(plan, lambda x: on_cpu.run(None, x), allow_inexact="flat" in file)
    np.testing.assert_allclose(session.run(request)["y"], on_cpu.run(None, request)[0], atol=1e-6)


@pytest.mark.parametrize("file", ["masked-v1.plan", "masked-v2.plan"])
def test_a_mask_is_checked(file):
    x = np.ones((2, 3), np.float32)
    answer(file, x=x, mask=np.float32([[1, 1, 0], [0, 1, 0]]))
    with pytest.raises(sw.UsageError, match="masks a whole row"):
        answer(file, x=x, mask=np.float32([[1, 1, 1], [-0.0, 0, 0]]))


def test_version_1_does_not_pad_what_it_cannot_vouch_for():
    answer("indexed-v1.plan", x=np.float32([1, 2, 3, 4]), at=np.array([-1]))
    with pytest.raises(sw.UsageError, match="make the plan again"):
        answer("indexed-v1.plan", x=np.float32([1, 2, 3]), at=np.array([-1]))
    answer("flat-v1.plan", x=np.ones((2, 4), np.float32))
    with pytest.raises(sw.UsageError, match="make the plan again"):
        answer("flat-v1.plan", x=np.ones((2, 3), np.float32))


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
