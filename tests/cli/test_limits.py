"""The limits in docs/files.md: a model at a limit is read, and one past it is refused."""

import resource
import subprocess

import onnx
import pytest
from onnx import helper

from formula import evaluate
from support import BINARY, infer, parse_model, run

RELU = "g (float[n] x) => (float[?] y) { y = Relu(x) }"


def field(number, payload):
    """A length-delimited protobuf field."""
    size, length = len(payload), bytearray()
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + payload


def with_graph(graph):
    return b"\x08\x08" + field(7, graph) + field(8, b"\x10\x0f")


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))


def capped(*args):
    """Runs the command in 2 GB of address space, which is too little for ASan to start in."""
    options = {"preexec_fn": cap, "capture_output": True, "text": True, "timeout": 120}
    if "AddressSanitizer" in subprocess.run([BINARY, "--version"], check=False, **options).stderr:
        pytest.skip("AddressSanitizer needs more address space")
    return subprocess.run([BINARY, *args], check=False, **options)


def test_a_million_nodes_are_checked_in_two_gigabytes(tmp_path):
    capped("--version")
    # One Relu, whose input and output have names of eight digits.
    node = b"\x0a\x1a\x0a\x08%08d\x12\x08%08d" + field(4, b"Relu")
    ends = onnx.GraphProto(
        input=[helper.make_tensor_value_info("00000000", 1, ["n", 3])],
        output=[helper.make_tensor_value_info("01000000", 1, None)],
    )
    nodes = b"".join(node % (i, i + 1) for i in range(1_000_000))
    (tmp_path / "m.onnx").write_bytes(with_graph(nodes + ends.SerializeToString()))
    done = capped("check", tmp_path / "m.onnx", "--soc", "Ascend310P3")
    assert done.returncode == 0, done.stderr
    assert "01000000  float32[n, 3]" in done.stdout
    assert "Relu 1000000" in done.stdout


def test_over_ten_million_nodes_are_refused_before_they_fill_the_memory(tmp_path):
    (tmp_path / "m.onnx").write_bytes(with_graph(field(1, field(4, b"A")) * 10_000_001))
    done = capped("infer", tmp_path / "m.onnx")
    assert done.returncode == 2
    assert "over 10000000 nodes" in done.stderr


@pytest.mark.parametrize("place", ["input", "value_info", "initializer"])
def test_a_file_may_give_a_tensor_64_dims(model_file, place):
    def with_rank(rank):
        model = parse_model(RELU)
        if place == "initializer":
            model.graph.initializer.append(helper.make_tensor("w", 1, [1] * rank, [0.0]))
        else:
            getattr(model.graph, place).append(helper.make_tensor_value_info("w", 1, [1] * rank))
        return model_file(model)

    infer(with_rank(64), status=0)
    error = run("infer", with_rank(65), status=2).stderr
    assert '"w"' in error
    assert "over 64 dims" in error


def test_a_node_may_not_make_more_than_64_dims(model_file):
    text = f"g (float{[1] * 64} x) => (float y) {{ y = Unsqueeze<axes = [0]>(x) }}"
    assert "the limit is 64" in run("infer", model_file(text, opset=11), status=1).stdout


def test_subgraphs_nested_thousands_deep_are_refused(tmp_path):
    graph = b""
    for _ in range(3000):
        graph = field(1, field(4, b"If") + field(5, field(1, b"then_branch") + field(6, graph)))
    (tmp_path / "m.onnx").write_bytes(with_graph(graph))
    assert "over 64 levels" in run("infer", tmp_path / "m.onnx", status=2).stderr


@pytest.mark.parametrize(("depth", "is_formula"), [(254, True), (255, False), (100_000, False)])
def test_a_dims_name_is_a_formula_up_to_512_bytes(model_file, depth, is_formula):
    model = parse_model(
        "g (float[n] x, float[a] z) => (y) { w = Concat<axis=0>(z, z) y = Add(x, w) }"
    )
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "(" * depth + "2*a" + ")" * depth
    (dim,) = infer(model_file(model), status=0).shape("x")
    assert evaluate(dim, {"a": 5}) == (10 if is_formula else None)


def test_a_line_of_over_64_mib_is_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"seq\n3\n" + b"1" * (66 << 20) + b"\n")
    error = run("traffic", tmp_path / "t.csv", "--columns", "seq", status=2).stderr
    assert "longer than 64 MiB" in error
