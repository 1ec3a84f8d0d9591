"""A file that is no usable model gets one clear message and status 2."""

import gzip
import io
import json
import pickle
import random
import struct
import zipfile

import numpy as np
import onnx
import pytest

from support import EXAMPLE, parse_model, run

COMMANDS = [("infer",), ("check", "--soc", "Ascend310P3")]


def refusal(path, command=COMMANDS[0]):
    result = run(command[0], path, *command[1:], status=2)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert path.name in line
    # The folder is named after the test, and so could supply the word that is looked for.
    return line.replace(str(path), "")


def zip_archive():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({}))
    return buffer.getvalue()


def safetensors():
    header = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}).encode()
    return struct.pack("<Q", len(header)) + header + bytes(4)


FOREIGN_FILES = {
    "empty": b"",
    "truncated": EXAMPLE.read_bytes()[:5000],
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 102442\n",
    "zip": zip_archive(),
    "pickle": pickle.dumps({"weight": [1.0]}, protocol=2),
    "HTML": b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>",
    "safetensors": safetensors(),
    "text file": "模型 goes here\n".encode(),
    "written as text": str(onnx.ModelProto(ir_version=8)).encode(),
    ".om": b"IMOD" + struct.pack("<I", 256) + bytes(248),
    "compressed": gzip.compress(EXAMPLE.read_bytes()),
    "not an ONNX model": onnx.numpy_helper.from_array(np.ones((2, 3))).SerializeToString(),
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("cause", FOREIGN_FILES)
def test_a_foreign_file_is_named_for_what_it_is(tmp_path, cause, command):
    path = tmp_path / "model.onnx"
    path.write_bytes(FOREIGN_FILES[cause])
    assert cause in refusal(path, command)


def test_a_missing_file_and_a_directory(tmp_path):
    assert "no such file" in refusal(tmp_path / "absent.onnx")
    assert "directory" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("t = Add(x, y) y = Relu(t)", ["cycle", "Add_0", "Relu_1"]),
        ("y = Add(x, ghost)", ["undefined", "ghost"]),
        ("y = Abs(x) y = Neg(x)", ["defined twice", "Abs_0", "Neg_1"]),
    ],
)
def test_a_broken_graph_names_the_culprits(model_file, body, words):
    message = refusal(model_file(f"g (float[n] x) => (float[n] y) {{ {body} }}"))
    assert [word for word in words if word not in message] == []


def test_a_recursive_function(model_file):
    text = """g (float[n] x) => (float[n] y) { y = local.Again(x) }
        <domain: "local", opset_import: ["local": 1]> Again (a) => (b) { b = local.Again(a) }"""
    assert "recursive" in refusal(model_file(text, domains={"local": 1}))


def test_a_weight_whose_size_overflows(model_file):
    model = parse_model("g (float[n] x) => (float[n] y) { y = Add(x, w) }")
    model.graph.initializer.add(name="w", data_type=onnx.TensorProto.FLOAT, dims=[2**40, 2**40])
    assert "overflows" in refusal(model_file(model))


def test_a_name_cannot_drive_the_terminal(model_file):
    model = parse_model("g (float[n] x) => (float[n] y) { y = Relu(x) }")
    model.graph.node[0].input[0] = "\x1b[2J\nfine"
    assert "\x1b" not in refusal(model_file(model))


def test_the_deepest_calls_allowed_are_inferred(model_file):
    header = '<domain: "local", opset_import: ["": 17, "local": 1]>'
    text = "g (float[n] x) => (float[?] y) { y = local.F1(x) }"
    for level in range(1, 65):
        op = f"local.F{level + 1}" if level < 64 else "Relu"
        text += f"{header} F{level} (a) => (b) {{ b = {op}(a) }}"
    path = model_file(text, domains={"local": 1})
    assert run("infer", path, "--json", status=0).shape("y") == ["n"]


def test_a_model_may_come_through_a_pipe():
    piped = run("infer", "/dev/stdin", "--json", stdin=EXAMPLE.read_bytes(), status=0)
    assert piped.json["tensors"] == run("infer", EXAMPLE, "--json").json["tensors"]


@pytest.mark.parametrize("seed", range(8))
def test_a_mutated_model_never_crashes_the_check(tmp_path, seed):
    model = onnx.load(EXAMPLE)
    for weight in model.graph.initializer:
        if len(weight.dims) == 4:
            weight.ClearField("raw_data")  # so that the mutations land in the graph
    original = model.SerializeToString()
    generator = random.Random(seed)
    statuses = set()
    for _ in range(25):
        data = bytearray(original)
        # Changes to numbers get past the reader more often than changes to names.
        position = generator.choice([i for i, byte in enumerate(data) if byte < 32])
        data[position] = generator.choice([0, 1, 2, 3, 7, 127, generator.randrange(256)])
        path = tmp_path / "mutant.onnx"
        path.write_bytes(data)
        statuses.add(run("check", path, "--soc", "Ascend310P3", "--json").status)
    assert 2 in statuses
    assert statuses != {2}
