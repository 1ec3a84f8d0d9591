"""No run in ONNX Runtime contradicts `exact` or a border's width."""

import random
from collections import Counter
from pathlib import Path

import pytest

from graph_text import symbols_of
from padding_oracle import try_padding
from random_graph import random_graph
from random_network import random_network
from rule_cases import Case
from support import seeds
from test_rules import CASES

SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16)


def choices_of(symbols: list[str]) -> list[list[str]]:
    return [[name] for name in symbols] + ([symbols] if len(symbols) > 1 else [])


@pytest.mark.parametrize("seed", seeds("0..29"))
def test_random_graph(seed: int, tmp_path: Path) -> None:
    graph = random_graph(seed)
    model = graph.model()
    for pad in choices_of(symbols_of(model)):
        trial = try_padding(model, tmp_path, pad, SIZES, home=graph.home, pairs=8)
        assert not trial.contradictions, f"--pad {pad}: {trial.contradictions[0]}\n{graph}"


@pytest.mark.parametrize("seed", seeds("0..59"))
def test_random_network(seed: int, tmp_path: Path) -> None:
    graph = random_network(seed)
    model = graph.model()
    for pad in choices_of(symbols_of(model)):
        fills = {"x": random.Random(seed).choice([0, 0, 0, 1, -2])}
        trial = try_padding(model, tmp_path, pad, SIZES, fills=fills, home=graph.home, pairs=8)
        assert not trial.contradictions, f"--pad {pad} {fills}: {trial.contradictions[0]}\n{graph}"


def test_random_networks_try_every_verdict(tmp_path: Path) -> None:
    seen = Counter[tuple[str, bool]]()
    for seed in range(12):
        graph = random_network(seed)
        trial = try_padding(graph.model(), tmp_path, ["n"], SIZES, home=graph.home, pairs=8)
        for name, output in trial.outputs.items() if trial.pairs_run else ():
            seen[output["verdict"], name in trial.changed] += 1
    assert seen["exact", False] > 100 and seen["border", True] > 3 and seen["leaks", True] > 20


def is_runnable(case: Case) -> bool:
    return not case.reference and "string" not in case.inputs


@pytest.mark.parametrize("case", [*filter(is_runnable, CASES)], ids=lambda case: case.body[-60:])
def test_operator(case: Case, tmp_path: Path) -> None:
    model = case.model(case.opsets()[0])
    for pad in choices_of(symbols_of(model)):
        trial = try_padding(model, tmp_path, pad, SIZES, pairs=6)
        assert not trial.contradictions, f"--pad {pad}: {trial.contradictions[0]}"
