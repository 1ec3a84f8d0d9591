"""MindIR files spelled byte by byte: the old encoding, and those that cannot be read."""

import random
import struct
from pathlib import Path

import pytest

from support import ROOT, infer, run

EXPORT = (ROOT / "tests" / "data" / "mindir" / "unet_dynamic.mindir").read_bytes()


def varint(number: int) -> bytes:
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(tag: int, *values: int | str | bytes) -> bytes:
    out = b""
    for value in values:
        if isinstance(value, int):
            out += varint(tag << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += varint(tag << 3 | 2) + varint(len(data)) + data
    return out


def tensor(dims: list[int]) -> bytes:
    return field(1, *dims) + field(2, 1)


def attribute(name: str, value: int | str | tuple[int, ...]) -> bytes:
    if isinstance(value, tuple):
        form = "scalar:Tuple[" + "value," * len(value) + "],"
        return field(1, name) + field(10, *value) + field(15, form) + field(16, 7)
    payload = field(3, value) + field(16, 7) if isinstance(value, int) else field(5, value)
    return field(1, name) + payload + field(15, "scalar:value0")


def node(output: str, op: str, inputs: list[str], dims: list[int], **attributes) -> bytes:
    stored = field(12, tensor(dims)) + field(15, "shape:shape1,")
    own = (attribute(name, value) for name, value in attributes.items())
    return field(1, field(1, *inputs) + field(2, output) + field(4, op) + field(5, stored, *own))


def graph(name: str, dims: list[int], *parts: bytes) -> bytes:
    inputs = field(5, field(1, "x") + field(2, tensor(dims)))
    return b"".join(parts) + field(2, name) + inputs + field(6, field(1, "y"))


def model(path: Path, main: bytes, *functions: bytes) -> Path:
    path /= "model.mindir"
    path.write_bytes(
        field(1, "0.1.0") + field(2, "MindSpore") + field(7, main) + field(8, *functions)
    )
    return path


def result_shape(path: Path, *flags: str) -> tuple[list | None, list[str]]:
    result = infer(path, *flags, status=0)
    return result.shape(result.json["outputs"][0]["name"]), result.codes("warning")


def test_the_old_encoding_with_weights_in_another_file(tmp_path: Path) -> None:
    elsewhere = field(12, field(1, "net_variables/data_0") + field(2, 64) + field(3, 432))
    order = field(2, "order") + field(4, "Constant") + field(5, attribute("value", (0, 2, 3, 1)))
    main = graph(
        "net",
        [1, 3, -1, 10],
        field(3, tensor([4, 3, 3, 3]) + field(7, "net:w") + elsewhere),
        field(1, order),
        node(
            "c",
            "Conv2D",
            ["x", "net:w"],
            [1, 4, -1, 6],
            pad_mode=0,
            pad=(1, 1, 0, 3),
            stride=(1, 1, 1, 2),
            format="NCHW",
        ),
        node("r", "ReduceMax", ["c"], [1, 1, -1, 6], axis=(1,), keep_dims=1),
        node("y", "Transpose", ["r", "order"], [1, -1, 6, 1]),
    )
    assert result_shape(model(tmp_path, main)) == ([1, "x_dim2", 6, 1], [])


def test_a_stored_shape_is_used_only_as_far_as_it_holds(tmp_path: Path) -> None:
    path = model(tmp_path, graph("net", [2, 3], node("y", "Novel", ["x"], [-1, 7])))
    assert result_shape(path) == ([None, 7], ["stored-shape"])
    assert result_shape(path, "--input-shape", "x:2,n")[0] is None


def test_a_stored_shape_that_a_rule_contradicts_is_reported(tmp_path: Path) -> None:
    path = model(tmp_path, graph("net", [2, 3], node("y", "ReLU", ["x"], [2, 4])))
    assert result_shape(path) == ([2, 3], ["stale-value-info"])


def test_a_graph_that_calls_itself_gets_its_stored_shape(tmp_path: Path) -> None:
    call = node("y", "REF::loop", ["x"], [5])
    path = model(tmp_path, graph("net", [2], call), graph("loop", [2], call))
    assert result_shape(path) == ([5], ["stored-shape"])


@pytest.mark.parametrize(
    ("op", "read", "verdict"),
    [("InplaceMul", "w", "exact"), ("InplaceMul", "x", "unknown"), ("Novel", "x", "unknown")],
)
def test_padding_is_unknown_if_an_overwritten_tensor_is_read(
    tmp_path: Path, op: str, read: str, verdict: str
) -> None:
    write = node("w", op, ["x", "x"], [-1], side_effect_mem=1)
    path = model(tmp_path, graph("net", [-1], write, node("y", "ReLU", [read], [-1])))
    outputs = run("padding", path, "--pad", "x_dim0", "--json", status=0).json["outputs"]
    assert [output["verdict"] for output in outputs.values()] == [verdict]


def test_the_output_of_lite_is_named(tmp_path: Path) -> None:
    compiled = field(3, tensor([1]) + field(7, "net:ACL_om_data") + field(9, b"IMOD"))
    custom = node("y", "Custom", ["x", "net:ACL_om_data"], [2])
    path = model(tmp_path, graph("net", [2], compiled, custom))
    assert "wraps a compiled .om" in run("infer", path, status=2).stderr


@pytest.mark.parametrize("command", ["infer", "memory"])
def test_encrypted_and_truncated_files_are_named(tmp_path: Path, command: str) -> None:
    path = tmp_path / "model"
    path.write_bytes(struct.pack("<I", 0x7F3A5ED8) + bytes(range(60)))
    assert "encrypted MindIR" in run(command, path, status=2).stderr
    for size in (5, 16, 30, 5000, len(EXPORT) - 9):
        path.write_bytes(EXPORT[:size])
        message = run(command, path, status=2).stderr
        assert "truncated" in message and "MindIR" in message


def test_damage_never_crashes(tmp_path: Path) -> None:
    chance = random.Random(0)
    path = tmp_path / "model.mindir"
    statuses = set()
    for _ in range(100):
        data = bytearray(EXPORT)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 2, 7, 127])
        path.write_bytes(data)
        result = run("check", path, "--soc", "Ascend310P3")
        assert "internal-error" not in result.stdout + result.stderr
        statuses.add(result.status)
    assert {0, 2} <= statuses
