"""Compares `gears` with recorded optima, and in two dimensions with greedy + swap.

The folder holds traffic files, an optimum.json of exact one-dimensional results, and a README.md
whose last table has the two-dimensional ones. Prints Markdown, and exits 1 if a target is missed.
"""

import argparse
import json
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from measure import ROOT, Target, report, row, table

Shapes = npt.NDArray[np.int64]

# File, multiple, K, three other methods, then greedy + swap with its total in brackets.
RECORDED_ROW = re.compile(r"^\| (\S+\.csv) \| (\d+) \| (\d+) \|.*\*\* \((\d+)\) \|", re.MULTILINE)


def choose(binary: Path, traffic: Path, columns: str, k: int, multiple: int = 1) -> dict[str, Any]:
    """Gives the command's JSON, with its CPU time as `seconds`."""
    flags = ["--columns", columns, "-k", str(k), "--multiple-of", str(multiple), "--json"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    result: dict[str, Any] = json.loads(subprocess.check_output([binary, "gears", traffic, *flags]))
    result["seconds"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return result


def paid(shapes: Shapes, gears: list[list[int]]) -> npt.NDArray[np.float64]:
    """The elements of the smallest gear that holds each shape."""
    least = np.full(len(shapes), np.inf)
    for gear in gears:
        holds = (shapes <= gear).all(axis=1)
        least[holds] = np.minimum(least[holds], np.prod(gear))
    return least


def best_addition(shapes: Shapes, gears: list[list[int]]) -> list[int]:
    """Tries every height and width that occurs."""
    heights, rows = np.unique(shapes[:, 0], return_inverse=True)
    widths, columns = np.unique(shapes[:, 1], return_inverse=True)
    areas = np.outer(heights, widths)
    now = np.minimum(paid(shapes, gears), float(areas.max()) * len(shapes))
    saved = np.zeros(areas.shape)
    for level in np.unique(now):
        counts = np.zeros(areas.shape)
        np.add.at(counts, (rows[now == level], columns[now == level]), 1)
        saved += counts.cumsum(axis=0).cumsum(axis=1) * np.maximum(level - areas, 0)
    best = np.unravel_index(saved.argmax(), saved.shape)
    return [int(heights[best[0]]), int(widths[best[1]])]


def greedy_and_swap(shapes: Shapes, k: int) -> float:
    gears: list[list[int]] = []
    while len(gears) < k:
        gears.append(best_addition(shapes, gears))
    total, quiet = paid(shapes, gears).sum(), 0
    while quiet < k:
        gears = [*gears[1:], best_addition(shapes, gears[1:])]
        before, total = total, paid(shapes, gears).sum()
        quiet = 0 if total < before else quiet + 1
    return float(total)


def generated() -> Iterator[tuple[str, Shapes]]:
    rng = np.random.default_rng(0)
    scale = rng.lognormal(4, 0.5, (10_000, 1))
    centres = rng.integers(60, 400, (12, 2))[rng.integers(0, 12, 10_000)]
    for name, sizes in {
        "uniform": rng.uniform(1, 200, (5_000, 2)),
        "long tails": rng.lognormal(3.5, 0.7, (20_000, 2)),
        "one aspect ratio": scale * rng.lognormal(0, 0.08, (10_000, 2)),
        "one area": np.hstack([scale, 3000 / scale]) * rng.lognormal(0, 0.1, (10_000, 2)),
        "clusters": centres + rng.normal(0, 8, (10_000, 2)),
        "batch x seq": np.column_stack([rng.geometric(0.2, 5_000), rng.lognormal(5, 1, 5_000)]),
    }.items():
        yield name, np.ceil(sizes).astype(np.int64)


def one_dimension(binary: Path, folder: Path) -> Target:
    table("One dimension", "File", "Column", "K", "Multiple", "Padded", "Optimum", "Waste")
    misses = 0
    for record in json.loads((folder / "optimum.json").read_text()):
        for expected in (record, record["aligned"]):
            case = (record["column"], record["K"], expected.get("multiple", 1))
            ours = choose(binary, folder / record["file"], *case)
            totals = (ours["total_padded"], expected["total_padded"])
            misses += totals[0] != totals[1] or ours["total_useful"] != record["total_useful"]
            row(record["file"], *case, *totals, f"{ours['waste']:.1%}")
    return Target("Results that differ from the optimum", misses, 0)


def compare(name: str, ours: dict[str, Any], shapes: Shapes, peer: float) -> bool:
    """Prints a row, and says whether ours is worse."""
    total = ours["total_padded"]
    if total != paid(shapes, ours["gears"]).sum() or ours["lower_bound"] > peer:
        sys.exit(f"{name}: the total is not that of the gears, or the lower bound is none")
    bound = "optimal" if ours["optimal"] else f"{ours['lower_bound'] / total:.3f}"
    row(name, ours["k"], total, f"{total / peer:.4f}", bound, f"{ours['seconds']:.1f} s")
    return bool(total > peer)


def two_dimensions(binary: Path, folder: Path) -> Target:
    columns = ("K", "Padded", "Over greedy + swap", "Bound over padded", "CPU time")
    table("Two dimensions", "Traffic", *columns)
    recorded = RECORDED_ROW.findall((folder / "README.md").read_text())
    if not recorded:
        sys.exit("README.md records no two-dimensional results")
    worse = 0
    for name, multiple, k, total in recorded:
        log: Any = np.genfromtxt(folder / name, delimiter=",", names=True, dtype=np.int64)
        ours = choose(binary, folder / name, "height,width", int(k), int(multiple))
        shapes = np.column_stack([log["height"], log["width"]])
        worse += compare(f"{name}, multiples of {multiple}", ours, shapes, int(total))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "generated.csv"
        for name, shapes in generated():
            np.savetxt(path, shapes, "%d", ",", header="a,b", comments="")
            for k in (5, 24):
                ours = choose(binary, path, "a,b", k)
                worse += compare(f"generated: {name}", ours, shapes, greedy_and_swap(shapes, k))
    return Target("Results worse than greedy + swap", worse, 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the traffic files and their recorded results")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="an optimised build")
    args = parser.parse_args()
    binary = args.build / "bin" / "shapewright"
    return report([one_dimension(binary, args.folder), two_dimensions(binary, args.folder)])


if __name__ == "__main__":
    sys.exit(main())
