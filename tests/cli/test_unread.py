"""What is too large, absent or of unknown size never passes for fine."""

import numpy as np
import onnx
import pytest

from graph_text import build
from support import check, infer, parse_model, run

UNSIZED = "a = local.Mystery(x); b = Tile(a, $[1000, 1]); y = ReduceSum(b)"


def weighted(op, storage="raw"):
    weights = np.ones((300, 300), np.float32)
    weights[-1, -1] = -1e9
    model = parse_model(f"g (float[300, 300] x) => (y) {{ y = {op}(x, w) }}")
    if storage == "list":
        tensor = onnx.helper.make_tensor("w", 1, weights.shape, weights.ravel())
    else:
        tensor = onnx.numpy_helper.from_array(weights, "w")
    model.graph.initializer.append(tensor)
    return model


@pytest.mark.parametrize("storage", ["raw", "list", "external"])
@pytest.mark.parametrize("op", ["Add", "MatMul"])
def test_a_constant_is_read_wherever_it_is(tmp_path, op, storage):
    path = tmp_path / "model.onnx"
    onnx.save(weighted(op, storage), path, save_as_external_data=storage == "external")
    (found,) = check(path, status=0).json["diagnostics"]
    assert found["code"] == "fp16-overflow" and "-1e+09" in found["message"]


def test_weights_that_cannot_be_read_are_named(tmp_path, model_file):
    path = tmp_path / "model.onnx"
    onnx.save(weighted("Add"), path, save_as_external_data=True, location="weights.bin")
    weights = tmp_path / "weights.bin"
    for damage in (lambda: weights.write_bytes(bytes(100)), weights.unlink):
        damage()
        (found,) = check(path, status=0).json["diagnostics"]
        assert found["code"] == "external-data" and "weights.bin" in found["message"]
    stripped = weighted("Add")
    stripped.graph.initializer[0].ClearField("raw_data")
    assert check(model_file(stripped), status=0).codes() == ["unread-constant"]


def test_indices_or_shapes_that_were_not_worked_out_leave_the_legal_sizes_incomplete(model_file):
    text = "g (float[n] x) => (y) { y = Gather(x, at) }"
    few = infer(model_file(text, weights={"at": np.arange(60_000)}))
    assert (few.json["legal_sizes_complete"], few.json["legal_sizes"][0]["min"]) == (True, 60_000)
    many = infer(model_file(text, weights={"at": np.arange(70_000)}))
    assert (many.json["legal_sizes_complete"], many.codes()) == (False, ["incomplete-legal-sizes"])
    unknown = infer(model_file(build("float[1, n] x", UNSIZED, 17)))
    assert (unknown.json["legal_sizes_complete"], unknown.codes()) == (False, ["unknown-op"])


def test_no_budget_is_met_with_tensors_left_out(model_file, tmp_path):
    path = model_file(build("float[1, n] x", UNSIZED, 17))
    traffic = tmp_path / "traffic.csv"
    traffic.write_text("n\n10\n20\n")
    for words in [
        ["memory", path, "--dims", "n=10"],
        ["gears", traffic, "--columns", "n", "--model", path],
        ["check", path, "--soc", "310P3", "--traffic", traffic, "--columns", "n"],
        ["plan", path, "--traffic", traffic, "--columns", "n", "-o", tmp_path / "model.plan"],
    ]:
        done = run(*words, "--memory-budget", "1MB", "--json", status=1)
        assert "unchecked-budget" in done.codes("error")


def test_no_budget_is_met_by_an_example_size(model_file):
    path = model_file(build("float[n, 2] x, float[m, 2] z", "y = Concat<axis=1>(x, z)", 17))
    flags = ["--memory-budget", "1MB", "--json"]
    assert run("memory", path, *flags, status=1).codes() == ["unchecked-budget"]
    run("memory", path, "--dims", "n=10", *flags, status=0)


@pytest.mark.parametrize("trips", [4, 400])
def test_a_loop_is_sized_by_its_largest_trip(model_file, trips):
    body = f"""y = Loop<body = b (int64 i, bool go) => (bool on, float sum) {{
        on = Identity(go); left = Sub($[{trips}], i); to = Concat<axis=0>(left, $[1024]);
        wide = Expand(x, to); sum = ReduceSum<keepdims=0>(wide) }}>(${trips}, $bool:1)"""
    result = run("memory", model_file(build("float[1] x", body, 17)), "--json", status=0).json
    (wide,) = (buffer for buffer in result["buffers"] if buffer["id"] == "wide")
    assert wide["size"] >= trips * 1024 * np.dtype(wide["dtype"]).itemsize
