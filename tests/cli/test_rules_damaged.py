"""Damaged variants of the operator cases get an answer or a diagnostic, never a crash.

`SHAPEWRIGHT_DAMAGE=20` damages each case twenty times instead of once.
"""

import os
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest

from graph_text import all_nodes
from support import infer
from test_rules import CASES

ROUNDS = int(os.environ.get("SHAPEWRIGHT_DAMAGE", "1"))
EXTREMES = (0, 1, -1, 2, -7, 64, 2**31, 2**62, 2**63 - 1, -(2**63))


def damage_attribute(node: onnx.NodeProto, rng: random.Random) -> None:
    attribute = rng.choice(node.attribute)
    if rng.random() < 0.2:
        node.attribute.remove(attribute)
    elif attribute.ints:
        attribute.ints[rng.randrange(len(attribute.ints))] = rng.choice(EXTREMES)
        attribute.ints.extend([1] * rng.choice((0, 0, 1)))
    elif attribute.g.output:
        rng.choice([attribute.g.output, attribute.g.input or attribute.g.output]).pop()
    else:
        attribute.i = rng.choice(EXTREMES)


def damage_ports(node: onnx.NodeProto, rng: random.Random) -> None:
    ports = rng.choice([node.input, node.input, node.output])
    ports[rng.randrange(len(ports))] = rng.choice(["", *node.input]) if ports is node.input else ""


def damage_input(graph: onnx.GraphProto, rng: random.Random) -> None:
    tensor = rng.choice(graph.input).type.tensor_type
    dims = tensor.shape.dim
    match rng.randrange(5):
        case 0:
            tensor.ClearField("shape")
        case 1:
            del dims[rng.randint(0, len(dims)) :]
        case 2:
            dims.add(dim_value=rng.choice((0, 1, 3)))
        case 3:
            rng.choice(dims).dim_value = rng.choice((0, 1, 2**40, 2**62))
        case _:
            for dim in dims:
                dim.dim_value = rng.choice((0, 1, 2, 3))


def damage_constant(graph: onnx.GraphProto, rng: random.Random) -> None:
    constant = rng.choice(graph.initializer)
    old = onnx.numpy_helper.to_array(constant)
    shape = rng.choice([old.shape, old.shape, (), (0,), (3,), (2, 2)])
    values = np.array([rng.choice(EXTREMES) for _ in range(int(np.prod(shape)))]).reshape(shape)
    constant.CopyFrom(onnx.numpy_helper.from_array(values.astype(old.dtype), constant.name))


def damage(model: onnx.ModelProto, rng: random.Random) -> None:
    node = rng.choice(list(all_nodes(model.graph.node[-1:])))
    for _ in range(rng.randint(1, 3)):
        try:
            if rng.random() < 0.4:
                rng.choice([damage_attribute, damage_attribute, damage_ports])(node, rng)
            else:
                rng.choice([damage_input, damage_constant])(model.graph, rng)
        except (IndexError, ValueError):
            continue  # The model has nothing of that kind.
    del model.graph.output[:]
    model.graph.output.extend(
        onnx.ValueInfoProto(name=name) for name in model.graph.node[-1].output if name
    )


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_damaged_nodes_never_crash(seed: int, model_file: Callable[..., Path]) -> None:
    for case in CASES:
        rng = random.Random(f"{seed} {case.body}")
        model = case.model(rng.choice(case.opsets()))
        damage(model, rng)
        try:
            done = infer(model_file(model))
            assert "internal" not in done.stdout + done.stderr, done.stdout + done.stderr
        except AssertionError as error:
            pytest.fail(f"seed {seed}: {onnx.printer.to_text(model)}\n{error}", pytrace=False)
