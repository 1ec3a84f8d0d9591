"""Exports tiny_detector.onnx: a feature-pyramid detector of object centres, with made-up weights.

It is small, but has the habits of real detectors that matter on an NPU. Upsampled levels are joined
to finer ones, which works only at some image sizes, and the best cells are turned into coordinates
by int64 arithmetic, which the AI Core does not do.
"""

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper

CHANNELS = 8
DETECTIONS = 16


class Builder:
    """Collects nodes and weights. A node and its first output share one name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def op(self, op_type: str, name: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def constant(self, name: str, values: npt.ArrayLike, dtype: npt.DTypeLike = np.int64) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def conv(self, name: str, x: str, inputs: int, outputs: int, size: int, stride: int = 1) -> str:
        shape = (outputs, inputs, size, size)
        # Exact fractions rather than random numbers, so that every machine writes the same file.
        values = (np.arange(math.prod(shape)) * 37 % 29 - 14).reshape(shape) / 64
        weight = self.constant(f"{name}.weight", values, np.float32)
        geometry = {"kernel_shape": [size] * 2, "pads": [size // 2] * 4, "strides": [stride] * 2}
        return self.op("Conv", name, x, weight, **geometry)


def backbone(net: Builder, image: str) -> list[str]:
    """Feature maps at strides 2, 4, 8, 16 and 32."""
    levels, x, channels = [], image, 3
    for level in range(1, 6):
        x = net.conv(f"backbone/conv{level}", x, channels, CHANNELS, size=3, stride=2)
        x, channels = net.op("Relu", f"backbone/c{level}", x), CHANNELS
        levels.append(x)
    return levels


def neck(net: Builder, levels: list[str]) -> str:
    """Merges the three coarsest levels into one map at stride 8."""
    scales = net.constant("neck/scales", [1, 1, 2, 2], np.float32)
    no_roi = net.constant("neck/roi", [], np.float32)
    nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    x = levels[4]
    for step, finer in enumerate([levels[3], levels[2]], start=1):
        up = net.op("Resize", f"neck/up{step}", x, no_roi, scales, mode="nearest", **nearest)
        joined = net.op("Concat", f"neck/cat{step}", up, finer, axis=1)
        x = net.conv(f"neck/conv{step}", joined, 2 * CHANNELS, CHANNELS, size=1)
    return x


def head(net: Builder, features: str) -> None:
    """A heat map, and the scores and (row, column) cells of its peaks."""
    heat = net.op("Sigmoid", "heatmap", net.conv("head/conv", features, CHANNELS, 1, size=1))
    cells = net.op("Flatten", "decode/cells", heat, axis=1)
    k = net.constant("decode/k", [DETECTIONS])
    best = "decode/best"
    net.nodes.append(helper.make_node("TopK", [cells, k], ["scores", best], "decode/top"))

    shape = net.op("Shape", "decode/shape", heat)
    columns = net.op("Gather", "decode/columns", shape, net.constant("decode/axis", 3))
    best = net.op("Unsqueeze", "decode/index", best, axes=[2])
    row = net.op("Div", "decode/row", best, columns)
    column = net.op("Mod", "decode/column", best, columns)
    net.op("Concat", "centres", row, column, axis=2)


def build_model() -> onnx.ModelProto:
    net = Builder()
    head(net, neck(net, backbone(net, "image")))
    tensor = helper.make_tensor_value_info
    graph = helper.make_graph(
        net.nodes,
        "tiny_detector",
        [tensor("image", TensorProto.FLOAT, ["batch", 3, "height", "width"])],
        [
            tensor("heatmap", TensorProto.FLOAT, [None] * 4),
            tensor("scores", TensorProto.FLOAT, [None] * 2),
            tensor("centres", TensorProto.INT64, [None] * 3),
        ],
        net.weights,
    )
    model = helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 11)])
    onnx.checker.check_model(model, full_check=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).with_name("tiny_detector.onnx")
    parser.add_argument("output", type=Path, nargs="?", default=default)
    onnx.save(build_model(), parser.parse_args().output)


if __name__ == "__main__":
    main()
