"""Writes the models for the memory and scaling benchmarks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

NODES_PER_BLOCK = 10


@dataclass(frozen=True)
class WeightLayout:
    """One way for an exporter to store weights."""

    tensors: int
    as_nodes: bool
    raw: bool

    def __str__(self) -> str:
        holder = "Constant nodes" if self.as_nodes else "initializers"
        return f"{self.tensors:,} {holder}, {'raw_data' if self.raw else 'float_data'}"


def field_header(number: int, length: int) -> bytes:
    """A protobuf key and length. The length always takes five bytes, so that it can be patched."""
    digits = [length >> shift & 0x7F for shift in range(0, 35, 7)]
    return bytes([number << 3 | 2, *(digit | 0x80 for digit in digits[:-1]), digits[-1]])


def write_model(path: Path, pieces: Iterable[GraphProto]) -> None:
    """Streams a model whose graph is the pieces merged, holding one at a time."""
    head = ModelProto(ir_version=8).SerializeToString()
    with path.open("wb") as file:
        file.write(head + field_header(ModelProto.GRAPH_FIELD_NUMBER, 0))
        length = sum(file.write(piece.SerializeToString()) for piece in pieces)
        file.write(ModelProto(opset_import=[helper.make_opsetid("", 14)]).SerializeToString())
        file.seek(len(head))
        file.write(field_header(ModelProto.GRAPH_FIELD_NUMBER, length))


def ends(last: str, shape: list[int | str]) -> GraphProto:
    return GraphProto(
        name="synthetic",
        input=[helper.make_tensor_value_info("x0", TensorProto.FLOAT, shape)],
        output=[helper.make_tensor_value_info(last, TensorProto.FLOAT, [None] * len(shape))],
    )


def heavy_graph(weight_bytes: int, layout: WeightLayout) -> Iterator[GraphProto]:
    """A chain of additions, each with its own weight."""
    width = -(-weight_bytes // layout.tensors // 4)
    payload = np.full(width, 0.5, np.float32).tobytes()
    field = TensorProto.RAW_DATA_FIELD_NUMBER if layout.raw else TensorProto.FLOAT_DATA_FIELD_NUMBER
    weight = TensorProto(dims=[width], data_type=TensorProto.FLOAT)
    weight.MergeFromString(field_header(field, len(payload)) + payload)

    for i in range(layout.tensors):
        if layout.as_nodes:
            yield GraphProto(node=[helper.make_node("Constant", [], [f"w{i}"], value=weight)])
        yield GraphProto(node=[helper.make_node("Add", [f"x{i}", f"w{i}"], [f"x{i + 1}"])])
    if not layout.as_nodes:
        for i in range(layout.tensors):
            weight.name = f"w{i}"
            yield GraphProto(initializer=[weight])
    yield ends(f"x{layout.tensors}", ["batch", width])


def long_graph(nodes: int) -> Iterator[GraphProto]:
    """Residual blocks that split and merge heads by computed shapes, as exported attention does."""
    blocks = nodes // NODES_PER_BLOCK
    for i in range(blocks):
        x, b = f"x{i}", f"block{i}/"
        yield GraphProto(
            node=[
                helper.make_node("Shape", [x], [b + "shape"]),
                helper.make_node("Gather", [b + "shape", "leading"], [b + "outer"]),
                helper.make_node("Concat", [b + "outer", "heads"], [b + "target"], axis=0),
                helper.make_node("MatMul", [x, "weight"], [b + "projected"]),
                helper.make_node("Reshape", [b + "projected", b + "target"], [b + "split"]),
                helper.make_node("Transpose", [b + "split"], [b + "by_head"], perm=[0, 2, 1, 3]),
                helper.make_node("Softmax", [b + "by_head"], [b + "mixed"]),
                helper.make_node("Transpose", [b + "mixed"], [b + "by_step"], perm=[0, 2, 1, 3]),
                helper.make_node("Reshape", [b + "by_step", b + "shape"], [b + "merged"]),
                helper.make_node("Add", [x, b + "merged"], [f"x{i + 1}"]),
            ]
        )
    yield GraphProto(
        initializer=[
            numpy_helper.from_array(np.array([0, 1], np.int64), "leading"),
            numpy_helper.from_array(np.array([4, 8], np.int64), "heads"),
            numpy_helper.from_array(np.eye(32, dtype=np.float32), "weight"),
        ]
    )
    yield ends(f"x{blocks}", ["batch", "seq", 32])
