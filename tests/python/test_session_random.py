"""Random graphs and awkward requests: a Session gives what ONNX Runtime gives without padding."""

from collections import Counter

import numpy as np
import pytest

import runtime
import shapewright as sw
from graph_text import only
from random_network import INDEXING, MOVES, random_network
from support import seeds


def requests(model, home, rng):
    for _ in range(30):
        sizes = {name: int(rng.integers(1, size + 3)) for name, size in home.items()}
        n = sizes["n"]
        feed = {
            "x": rng.uniform(-1, 1, runtime.input_shapes(model, sizes)["x"]).astype("f4"),
            "mask": rng.choice(3, n, p=rng.permutation([0.9, 0.1, 0]) if n % 2 else [0.3, 0.7, 0]),
            "start": rng.choice([0, 0, 0, 1, -1, n - 1, n], 1),
            "end": rng.choice([n, n, n, 1, 0, -1, n - 1, n + 1, 512], 1),
        }
        yield {input.name: feed[input.name] for input in model.graph.input}


def paths_of(seed, layers, **options):
    """How the requests for the graph's last few tensors were served."""
    graph = random_network(seed, layers, attempts=5)
    whole = graph.model()
    paths = Counter()
    for step in graph.steps[-3:]:
        model = only(whole, step.split(";")[-1].split("=")[0].strip())
        on_cpu = runtime.load(model, reference=False)
        gears = [{name: size + more for name, size in graph.home.items()} for more in (0, 3)]
        try:
            session = sw.Session(
                sw.load(model), lambda x, run=on_cpu: run(None, x), gears, **options
            )
        except sw.UsageError:
            paths["not built"] += 1
            continue
        for feed in requests(model, graph.home, np.random.default_rng(seed)):
            where = f"{model.graph.output[0].name} of {feed}\n{graph}"
            try:
                (got,) = session.run(feed).values()
            except sw.UsageError:
                paths["refused"] += 1
                continue
            except Exception:
                with pytest.raises(Exception, match="ONNXRuntimeError"):
                    on_cpu(None, feed)
                continue
            np.testing.assert_allclose(
                got, on_cpu(None, feed)[0], 1e-4, 1e-5, err_msg=where, strict=True
            )
        paths["padded"] += session.statistics().padded
    return paths


@pytest.mark.parametrize("first", seeds("0..2"))
def test_indices_lengths_and_masks(first):
    paths = sum((paths_of(20 * first + k, INDEXING) for k in range(20)), Counter())
    assert paths["padded"] > 50 and paths["refused"] > 50 and paths["not built"] > 0, paths


@pytest.mark.parametrize("first", seeds("0..2"))
def test_allow_inexact_gives_no_other_elements(first):
    paths = sum((paths_of(20 * first + k, MOVES, allow_inexact=True) for k in range(20)), Counter())
    assert paths["padded"] > 50 and paths["refused"] > 50, paths
