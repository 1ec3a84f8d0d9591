"""Measures `shapewright memory` against the peak of live bytes and against greedy-by-size.

    python benchmarks/memory.py --problems DIR --corpus DIR

`--problems` holds tables named NAME.CAPACITY.csv. `--corpus` holds NAME.onnx, each beside a
NAME.truth.json.gz whose `runs` give the sizes. Every layout is checked here for overlaps.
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

ROOT = Path(__file__).resolve().parents[1]
MOST_OVER_CAPACITY = 0.15
MOST_OVER_PEAK = 0.05

Numbers = npt.NDArray[np.int64]


class Buffers:
    """Lifetimes and sizes, as columns."""

    def __init__(self, rows: list[dict[str, Any]]) -> None:
        self.lower, self.upper, self.size = (
            np.array([int(row[key]) for row in rows], np.int64)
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
    offsets = np.array([row["offset"] for row in result["buffers"]], np.int64)
    if (buffers.checked_height(offsets), buffers.peak()) != (result["arena"], result["peak_live"]):
        sys.exit("the arena or the peak is not that of the buffers")
    return int(result["arena"])


def any_size_offsets(rows: list[dict[str, Any]]) -> Numbers:
    """Follows `below`: each buffer starts at the highest end of those that it lists."""
    offsets = np.zeros(len(rows), np.int64)
    order = graphlib.TopologicalSorter({i: row["below"] for i, row in enumerate(rows)})
    for i in order.static_order():
        offsets[i] = max((offsets[b] + rows[b]["size"] for b in rows[i]["below"]), default=0)
    return offsets


def measure_problems(binary: Path, folder: Path) -> bool:
    print("| Problem | Buffers | Arena / capacity | Arena / peak | Greedy / capacity | CPU s |")
    print("|---|--:|--:|--:|--:|--:|")
    met = True
    for path in sorted(folder.glob("*.*.csv")):
        with path.open() as file:
            buffers = Buffers(list(csv.DictReader(file)))
        result, seconds = plan(binary, path)
        arena, capacity = checked_arena(buffers, result), int(path.name.split(".")[1])
        met &= arena <= capacity * (1 + MOST_OVER_CAPACITY)
        print(
            f"| {path.stem} | {len(buffers.size)} | {arena / capacity:.3f}"
            f" | {arena / buffers.peak():.3f} | {buffers.greedy_height() / capacity:.3f}"
            f" | {seconds:.2f} |"
        )
    return met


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


def measure_corpus(binary: Path, folder: Path) -> bool:
    print("| Model | Arena / peak | Any-size arena / peak | Greedy / peak | CPU s |")
    print("|---|--:|--:|--:|--:|")
    met = True
    for model in sorted(folder.glob("*.onnx")):
        arena, any_size, greedy, seconds = measure_model(binary, model)
        met &= arena <= 1 + MOST_OVER_PEAK
        print(f"| {model.stem} | {arena:.3f} | {any_size:.3f} | {greedy:.3f} | {seconds:.2f} |")
    return met


def measure_large(binary: Path, count: int) -> None:
    """Random buffers, short-lived and long-lived. The overlap test here would take too long."""
    print("| Random buffers | Longest life | Arena / peak | CPU s |")
    print("|--:|--:|--:|--:|")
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
        print(f"| {count} | {longest} | {ratio:.3f} | {seconds:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "bin" / "shapewright")
    parser.add_argument("--problems", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--random", type=int, metavar="N", help="also time N random buffers")
    args = parser.parse_args()
    if not (args.problems or args.corpus or args.random):
        parser.error("give --problems, --corpus or --random")
    met = True
    if args.problems:
        met &= measure_problems(args.binary, args.problems)
    if args.corpus:
        met &= measure_corpus(args.binary, args.corpus)
    if args.random:
        measure_large(args.binary, args.random)
    if not met:
        sys.exit("an arena misses its target")


if __name__ == "__main__":
    main()
