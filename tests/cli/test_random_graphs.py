"""Random graphs against ONNX Runtime. `SHAPEWRIGHT_SEEDS=1000..4999` runs other seeds."""

from pathlib import Path

import pytest

from compare import Comparison, compare
from random_graph import SIZES, Graph, random_graph, shrink
from support import seeds


def compare_graph(graph: Graph, folder: Path) -> Comparison:
    return compare(graph.model(), folder, SIZES, start=graph.home)


@pytest.mark.parametrize("seed", seeds("0..59"))
def test_random_graph_agrees_with_onnx_runtime(seed: int, tmp_path: Path) -> None:
    graph = random_graph(seed)
    result = compare_graph(graph, tmp_path)
    if result.faults:
        kind = result.faults[0].kind
        graph = shrink(graph, lambda g: kind in [f.kind for f in compare_graph(g, tmp_path).faults])
        pytest.fail(f"seed {seed}: {graph}\n{compare_graph(graph, tmp_path)}", pytrace=False)
    assert result.ran, f"seed {seed} ran at no size"
