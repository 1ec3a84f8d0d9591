"""The six points that `check` ends with."""

import numpy as np
import onnxruntime
import pytest

from support import EXAMPLE, check, run


def statuses(result):
    return {item["name"]: item["status"] for item in result.json["checklist"]}


def assert_real(case):
    dims = case["dims"]
    image = np.zeros((dims["batch"], 3, dims["height"], dims["width"]), np.float32)
    outputs = onnxruntime.InferenceSession(EXAMPLE).run(None, {"image": image})
    assert [(o["shape"], o["bytes"]) for o in case["outputs"]] == [
        (list(output.shape), output.nbytes) for output in outputs
    ]


def test_the_smoke_test_is_small_and_runs():
    case = check(EXAMPLE).json["smoke_test"]
    assert case["dims"] == {"batch": 1, "height": 25, "width": 25}
    assert_real(case)


def test_every_gears_outputs():
    flags = ("--dims", "batch=2", "--dynamic_image_size", "32,64;96,96")
    result = check(EXAMPLE, *flags)
    assert len(result.json["gear_outputs"]) == 2
    for case in result.json["gear_outputs"]:
        assert_real(case)
    assert statuses(result)["gear_outputs"] == "on_device"
    assert statuses(result)["correctness"] == statuses(result)["fallback"] == "warning"
    shown = run("check", EXAMPLE, "--soc", "Ascend310P3", "-v", *flags).stdout
    assert "heatmap[2, 1, 12, 12]" in shown


@pytest.mark.parametrize(("opset", "support"), [(17, "ok"), (20, "error")])
def test_a_plain_model(model_file, opset, support):
    result = check(model_file("g (float[n] x) => (y) { y = Relu(x) }", opset=opset))
    assert list(statuses(result).values()) == [support, "on_device", "ok", "ok", "ok", "on_device"]


def test_tied_sizes_and_outputs_that_look_alike(model_file):
    text = "g (float[n, 5] x, float[m, k] w) => (y, z) { y = MatMul(x, w) \n z = Relu(y) }"
    result = check(model_file(text)).json
    assert result["smoke_test"]["dims"] == {"n": 1, "m": 5, "k": 1}
    assert 'only the names tell "y" from "z"' in result["checklist"][3]["detail"]
