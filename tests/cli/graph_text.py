"""A terse way to write test graphs, on top of onnx.parser's syntax."""

import ast
import re
from collections.abc import Iterable, Iterator

import numpy as np
import onnx

from support import parse_model

CONSTANT = re.compile(r"\$(?:([a-z]+\d*):)?(\[+[^\[\]]*\]+(?:, ?\[+[^\[\]]*\]+)*|-?[\d.]+)")


def all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """These nodes and those of their subgraphs."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g.node)


def build(inputs: str, body: str, opset: int, functions: str = "") -> onnx.ModelProto:
    """A model in which every value of `body` is an output, and nodes are named "Op@first_output".

    In `body`, `$3`, `$0.5`, `$[1, -1]` and `$uint8:[0, 0]` are initializers (int64 or float32 by
    default), and `ms.` stands for the domain com.microsoft.
    """
    weights = {}

    def hoist(match: re.Match[str]) -> str:
        name = f"const{len(weights)}"
        dtype = match[1] or ("float32" if "." in match[2] else "int64")
        weights[name] = np.array(ast.literal_eval(match[2]), dtype)
        return name

    body = re.sub(r"\bms\.", "com.microsoft.", CONSTANT.sub(hoist, body)).replace(";", "\n")
    domains = {name: 1 for name in ("com.microsoft", "local") if f"{name}." in body}
    model = parse_model(
        f"g ({inputs}) => () {{ {body} }}\n{functions}",
        opset=opset,
        domains=domains,
        weights=weights,
    )
    for owner in (model.graph, *model.functions):
        for node in all_nodes(owner.node):
            node.name = f"{node.op_type}@{next(filter(None, node.output))}"
    for node in model.graph.node:
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name)
    return model


def only(model: onnx.ModelProto, *outputs: str) -> onnx.ModelProto:
    """A copy with these outputs, and the nodes that they need."""
    part = onnx.ModelProto()
    part.CopyFrom(model)
    del part.graph.output[:], part.graph.node[:]
    part.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    needed, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if needed & set(node.output):
            needed |= {name for inner in all_nodes([node]) for name in inner.input}
            nodes.append(node)
    part.graph.node.extend(reversed(nodes))
    return part


def symbols_of(model: onnx.ModelProto) -> list[str]:
    """The names of the inputs' dims."""
    dims = (dim for value in model.graph.input for dim in value.type.tensor_type.shape.dim)
    return sorted({dim.dim_param for dim in dims if dim.dim_param})
