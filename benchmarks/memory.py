"""Measures `shapewright memory` against the peak of live bytes and against greedy-by-size.

    python benchmarks/memory.py --problems DIR --corpus DIR

`--problems` holds tables named NAME.CAPACITY.csv. `--corpus` holds NAME.onnx, each beside a
NAME.truth.json.gz whose `runs` give the sizes. Every layout is checked here for overlaps.

Prints Markdown, and exits 1 if a target is missed.
"""

import argparse
import csv
import graphlib
import gzip
import json
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from measure import ROOT, Target, report, row, table

Numbers = npt.NDArray[np.int64]


class Buffers:
    """Lifetimes and sizes, as columns."""

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self.lower, self.upper, self.size = (
            np.array([int(each[key]) for each in rows], np.int64)
            for key in ("lower", "upper", "size")
        )

    def beside(self, index: int) -> npt.NDArray[np.bool_]:
        """Which other buffers take room while this one does."""
        first = np.maximum(self.lower, self.lower[index])
        others: npt.NDArray[np.bool_] = first < np.minimum(self.upper, self.upper[index])
        others &= (self.size > 0) & (self.size[index] > 0)
        others[index] = False
        return others

    def peak(self) -> int:
        times = np.concatenate([self.upper, self.lower])
        changes = np.concatenate([-self.size, self.size])
        return int(changes[np.argsort(times, kind="stable")].cumsum().max())

    def checked_height(self, offsets: Numbers) -> int:
        """The height of a layout; ends the run if two buffers overlap."""
        ends = offsets + self.size
        for i in range(len(offsets)):
            if offsets[i] < 0 or np.any(self.beside(i) & (offsets < ends[i]) & (offsets[i] < ends)):
                sys.exit(f"buffer {i} overlaps another")
        return int(ends.max())

    def greedy_height(self) -> int:
        """The largest first, each in the tightest gap that fits, or else on top."""
        offsets = np.full(len(self.size), -1, np.int64)
        for i in np.argsort(-self.size, kind="stable").tolist():
            near = self.beside(i) & (offsets >= 0)
            free, gaps = 0, []
            for offset, size in sorted(np.stack([offsets[near], self.size[near]], 1).tolist()):
                if offset - free >= self.size[i]:
                    gaps.append((offset - free, free))
                free = max(free, offset + size)
            offsets[i] = min(gaps)[1] if gaps else free
        return int((offsets + self.size).max())


def plan(binary: Path, *args: object) -> tuple[dict[str, Any], float]:
    """The command's JSON, and its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    words = [str(binary), "memory", *map(str, args), "--json"]
    done = subprocess.run(words, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return json.loads(done.stdout), seconds


def checked_arena(buffers: Buffers, result: dict[str, Any]) -> int:
    offsets = np.array([each["offset"] for each in result["buffers"]], np.int64)
    if (buffers.checked_height(offsets), buffers.peak()) != (result["arena"], result["peak_live"]):
        sys.exit("the arena or the peak is not that of the buffers")
    return int(result["arena"])


def any_size_offsets(rows: list[dict[str, Any]]) -> Numbers:
    """Follows `below`: each buffer starts at the highest end of those that it lists."""
    offsets = np.zeros(len(rows), np.int64)
    order = graphlib.TopologicalSorter({i: each["below"] for i, each in enumerate(rows)})
    for i in order.static_order():
        offsets[i] = max((offsets[b] + rows[b]["size"] for b in rows[i]["below"]), default=0)
    return offsets


def percent_over(ratios: list[float]) -> float:
    return 100 * (max(ratios) - 1)


def files_in(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern)) or sys.exit(f"{folder} has no {pattern}")


def measure_problems(binary: Path, folder: Path) -> Target:
    columns = ("Buffers", "Arena / capacity", "Arena / peak", "Greedy / capacity", "CPU s")
    table("Arenas for tables of buffers", "Problem", *columns)
    ratios = []
    for path in files_in(folder, "*.*.csv"):
        with path.open() as file:
            buffers = Buffers(list(csv.DictReader(file)))
        result, seconds = plan(binary, path)
        arena, capacity = checked_arena(buffers, result), int(path.name.split(".")[1])
        ratios.append(arena / capacity)
        figures = (ratios[-1], arena / buffers.peak(), buffers.greedy_height() / capacity)
        row(path.stem, len(buffers.size), *(f"{each:.3f}" for each in figures), f"{seconds:.2f}")
    return Target("Worst table's arena, % over its capacity", percent_over(ratios), 15)


def measure_model(binary: Path, model: Path) -> list[float]:
    """The worst over the recorded sizes of three ratios to the peak, and of the CPU seconds."""
    truth = json.loads(gzip.decompress(model.with_suffix(".truth.json.gz").read_bytes()))
    rows = []
    for run in truth["runs"]:
        dims = ",".join(f"{name}={size}" for name, size in run["dims"].items())
        result, seconds = plan(binary, model, "--dims", dims)
        buffers = Buffers(result["buffers"])
        any_size = buffers.checked_height(any_size_offsets(result["buffers"]))
        if any_size != result["any_size_arena"]:
            sys.exit("the any-size arena is not that of `below`")
        heights = (checked_arena(buffers, result), any_size, buffers.greedy_height())
        rows.append([*(height / buffers.peak() for height in heights), seconds])
    return [max(column) for column in zip(*rows, strict=True)]


def measure_corpus(binary: Path, folder: Path) -> Target:
    columns = ("Arena / peak", "Any-size arena / peak", "Greedy / peak", "CPU s")
    table("Arenas for models, at the worst recorded size", "Model", *columns)
    ratios = []
    for model in files_in(folder, "*.onnx"):
        *figures, seconds = measure_model(binary, model)
        ratios.append(figures[0])
        row(model.stem, *(f"{each:.3f}" for each in figures), f"{seconds:.2f}")
    return Target("Worst model's arena, % over its peak", percent_over(ratios), 5)


def measure_large(binary: Path, count: int) -> None:
    """Random buffers, short-lived and long-lived. The overlap test here would take too long."""
    table(f"Arenas for {count:,} random buffers", "Longest life", "Arena / peak", "CPU s")
    for longest in (100, count):
        rng = random.Random(longest)
        lines = ["id,lower,upper,size"]
        for i in range(count):
            lower = rng.randrange(count)
            lines.append(f"{i},{lower},{lower + rng.randint(1, longest)},{rng.randint(1, 65536)}")
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
            file.write("\n".join(lines))
            file.flush()
            result, seconds = plan(binary, file.name)
        ratio = result["arena"] / Buffers(result["buffers"]).peak()
        row(f"{longest:,}", f"{ratio:.3f}", f"{seconds:.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="an optimised build")
    parser.add_argument("--problems", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--random", type=int, metavar="N", help="also time N random buffers")
    args = parser.parse_args()
    if not (args.problems or args.corpus or args.random):
        parser.error("give --problems, --corpus or --random")
    binary = args.build / "bin" / "shapewright"
    targets = []
    if args.problems:
        targets.append(measure_problems(binary, args.problems))
    if args.corpus:
        targets.append(measure_corpus(binary, args.corpus))
    if args.random:
        measure_large(binary, args.random)
    return report(targets) if targets else 0


if __name__ == "__main__":
    sys.exit(main())
