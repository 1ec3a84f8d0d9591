"""No output replaces a file that the run reads or refers to, and weights follow their model."""

import os
import shutil

import numpy as np
import onnx
import pytest

import test_mindir_files as mindir
from support import parse_model, run, save_model
from test_fix import evaluate

SOC = "--soc Ascend310P3"
FEEDS = {"x": np.ones((1, 8), np.float32)}
TEXT = "g (float[n, 8] x) => (float[n, 8] y) { a = MatMul(x, w)\n y = Add(a, b) }"


def save_external(path, weight=2.0, location="weights", **options):
    weights = {"w": np.full((8, 8), weight, np.float32), "b": np.full(8, weight, np.float32)}
    (path.parent / location).parent.mkdir(parents=True, exist_ok=True)
    model = parse_model(TEXT, weights=weights)
    options |= {"location": location, "size_threshold": 0}
    onnx.save(model, path, save_as_external_data=True, **options)
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refused(folder, command, words="would replace"):
    before = contents(folder)
    assert words in run(*command.split(), cwd=folder, status=2).stderr
    assert contents(folder) == before


@pytest.fixture
def folder(tmp_path):
    save_external(tmp_path / "m.onnx")
    for name in ("t.csv", "later.csv"):
        (tmp_path / name).write_text("n\n1\n5\n")
    (tmp_path / "l.csv").write_text("n,latency\n1,1\n5,2\n")
    for name in ("p.plan", "m.om", "kernel.cpp", "op_test.json", "store.json", "raw.bin"):
        (tmp_path / name).write_text("data")
    np.save(tmp_path / "a.npy", np.eye(3))
    return tmp_path


TABLES = "--later later.csv --latencies l.csv"
READ = "m.onnx weights t.csv later.csv l.csv kernel.cpp op_test.json"
WRITERS = {
    "infer m.onnx -o": "weights kernel.cpp",
    f"fix m.onnx {SOC} --cann . -o": "m.onnx weights store.json",
    f"plan m.onnx --traffic t.csv {TABLES} -o": READ,
    f"check m.onnx {SOC} --cann . --traffic t.csv {TABLES} --html": READ + " store.json",
    f"replay m.onnx t.csv {TABLES} --trace": READ,
    "replay m.onnx t.csv --plan p.plan --om m.om --latency-table": "weights t.csv p.plan m.om",
    "pdist a.npy -o": "a.npy",
    "restore raw.bin --dtype uint8 --shape 4 -o": "raw.bin",
}


@pytest.mark.parametrize("command", WRITERS)
def test_no_input_is_replaced_by_any_name(folder, command):
    inputs = WRITERS[command].split()
    for name in inputs:
        refused(folder, f"{command} {name}")
    (folder / "soft").symlink_to(inputs[0])
    os.link(folder / inputs[0], folder / "hard")
    for name in ("soft", "hard", f"../{folder.name}/./{inputs[0]}"):
        refused(folder, f"{command} {name}")


def test_weights_that_are_absent_keep_their_name(folder):
    (folder / "weights").unlink()
    refused(folder, "plan m.onnx -o ./weights")


def test_weights_are_found_wherever_the_model_names_them(tmp_path):
    text = """g (bool c) => (float[2] y) { y = If(c) <
        then_branch = a () => (float[2] p) { p = Constant<value = float[2] {1, 2}>() },
        else_branch = b () => (float[2] q) { q = Constant<value = float[2] {1, 2}>() }> }"""
    model = parse_model(text)
    inner = model.graph.node[0].attribute[0].g.node[0].attribute[0].t
    inner.ClearField("float_data")
    training = model.training_info.add().algorithm.initializer.add()
    for tensor, name in ((inner, "branch"), (training, "training")):
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value=name)
        (tmp_path / name).write_bytes(bytes(8))
    save_model(model, tmp_path / "m.onnx")
    for name in ("branch", "training"):
        refused(tmp_path, f"plan m.onnx -o {name}")


def test_mindirs_weights_stay(tmp_path):
    place = mindir.field(12, mindir.field(1, "net_variables/data_0"))
    weight = mindir.field(3, mindir.tensor([4]) + mindir.field(7, "net:w") + place)
    main = mindir.graph("net", [4], weight, mindir.node("y", "Add", ["x", "net:w"], [4]))
    source = mindir.model(tmp_path, main)
    (tmp_path / "net_variables").mkdir()
    for name in ("data_0", "data_1"):
        (tmp_path / "net_variables" / name).write_bytes(bytes(16))
    refused(tmp_path, f"check {source.name} {SOC} --html net_variables/data_0")
    source.rename(tmp_path / "net_graph.mindir")
    refused(tmp_path, "plan net_graph.mindir -o net_variables/data_1")


@pytest.mark.parametrize("other", ["./out", "link"])
def test_two_outputs_do_not_share_a_file(folder, other):
    (folder / "link").symlink_to("out")
    refused(folder, f"replay m.onnx t.csv --trace out --latency-table {other}", "the same file")


def test_a_model_with_weights_is_annotated_in_place(folder):
    run("infer", "m.onnx", "-o", "m.onnx", cwd=folder, status=0)
    assert onnx.load(folder / "m.onnx").graph.value_info
    assert evaluate(folder / "m.onnx", FEEDS)["y"][0, 0] == 18


@pytest.mark.parametrize(
    "layout", [{}, {"location": "deep/er/weights"}, {"all_tensors_to_one_file": False}]
)
def test_an_annotated_copy_takes_its_weights_along(tmp_path, layout):
    source = save_external(tmp_path / "in" / "m.onnx", **layout)
    (tmp_path / "out").mkdir()
    for name in ("first.onnx", "second.onnx"):
        assert run("infer", source, "-o", tmp_path / "out" / name, "--json", status=0).codes() == []
    shutil.rmtree(source.parent)
    assert evaluate(tmp_path / "out" / "second.onnx", FEEDS)["y"][0, 0] == 18


@pytest.mark.parametrize("command", ["infer", f"fix {SOC}"])
def test_a_new_model_neither_takes_nor_replaces_anothers_weights(tmp_path, command):
    save_external(tmp_path / "in" / "m.onnx", location="m.onnx.data")
    save_external(tmp_path / "out" / "old.onnx", weight=1.0, location="m.onnx.data")
    refused(tmp_path, f"{command} in/m.onnx -o out/m.onnx", "other weights lie in")
    shutil.copy(tmp_path / "out" / "old.onnx", tmp_path / "out" / "m.onnx")
    refused(tmp_path, f"{command} in/m.onnx -o out/m.onnx", "out/m.onnx.data")
    (tmp_path / "in" / "link.onnx").symlink_to("../out/m.onnx")
    refused(tmp_path, f"{command} in/m.onnx -o in/link.onnx", "a link to another folder")
    (tmp_path / "in" / "m.onnx.data").unlink()
    refused(tmp_path, f"{command} in/m.onnx -o out/new.onnx", "cannot be read to compare")


def test_weights_outside_the_folder_are_not_taken_along(tmp_path):
    source = save_external(tmp_path / "in" / "m.onnx")
    (source.parent / "weights").rename(tmp_path / "far")
    (source.parent / "weights").symlink_to(tmp_path / "far")
    (tmp_path / "out").mkdir()
    refused(tmp_path, "infer in/m.onnx -o out/m.onnx", "cannot be taken along")
    refused(tmp_path, "plan in/m.onnx -o far")
