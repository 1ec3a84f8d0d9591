"""Broadcasts of many unnamed dims, against NumPy's rule."""

import functools
import random

import numpy as np
import pytest

from formula import evaluate
from support import infer, parse_model


def combined(shape, count, ending="y = Identity({last})"):
    names = [f"x{i}" for i in range(count)]
    inputs = ", ".join(f"float[n{i}, 2] x{i}" for i in range(count))
    nodes = []
    while len(names) > 1:
        a, b, new = names.pop(0), names.pop(0), f"t{len(nodes)}"
        choice = f"c{new} = Less({a}, {b})\n {new} = Where(c{new}, {a}, {b})"
        nodes.append(choice if shape == "where" else f"{new} = Add({a}, {b})")
        names.insert(len(names) if shape == "tree" else 0, new)
    nodes.append(ending.format(last=names[0], every=", ".join(f"x{i}" for i in range(count))))
    return parse_model(f"g ({inputs}) => (float[?, ?] y) {{ {' '.join(nodes)} }}")


@pytest.mark.parametrize(
    ("shape", "count"), [("chain", 39), ("chain", 90), ("where", 35), ("tree", 70)]
)
def test_the_formulas_accept_and_give_what_numpy_does(model_file, shape, count):
    report = infer(model_file(combined(shape, count)), status=0).json
    rng = random.Random(count)
    for trial in range(30):
        sizes = [5 if rng.random() < trial / 100 else 1 for _ in range(count)]
        sizes[rng.randrange(count)] = rng.choice([1, 5, 3])
        given = {f"n{i}": size for i, size in enumerate(sizes)}
        for symbol in report["symbols"]:
            if symbol["kind"] == "defined":
                given[symbol["name"]] = evaluate(symbol["definition"], given)
        is_legal = all(evaluate(c["expr"], given) for c in report["constraints"])
        try:
            wanted = functools.reduce(np.broadcast_shapes, [(size,) for size in sizes])
        except ValueError:
            assert not is_legal
        else:
            assert is_legal
            assert evaluate(report["tensors"]["y"]["shape"][0], given) == wanted[0]


def test_what_is_learned_later_reaches_every_operand(model_file):
    model = combined("chain", 120, "all = Concat<axis = 1>({every}) y = Identity({last})")
    assert infer(model_file(model), status=0).shape("y") == ["n0", 2]


@pytest.mark.parametrize("odd", [0, 100])
def test_the_one_illegal_size_is_found(model_file, odd):
    dims = ",".join(f"n{i}={3 if i == odd else 4}" for i in range(120))
    result = infer(model_file(combined("chain", 120)), "--dims", dims, status=1)
    assert f"n{odd}=4" in result.json["diagnostics"][0]["hint"]
