"""Measures `gears` and `traffic` on long logs, beside Python's own readers counting the sizes.

Prints Markdown, and exits 1 if a target is missed.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from measure import ROOT, Target, report, row, table

DISTINCT = 100_000
GEARS = 100

FORMATS = {
    "csv": ("time,seq,output\n", "2025-01-01 00:00:00.%07d,%d,%d\n"),
    "jsonl": ("", '{"time": "2025-01-01 00:00:00.%07d", "seq": %d, "output": %d}\n'),
}
# They only count the sizes, and choose no gears.
PEER = """
import collections, csv, json, sys
with open(sys.argv[1], newline="") as file:
    if sys.argv[1].endswith(".csv"):
        next(file)
        counts = collections.Counter(int(row[1]) for row in csv.reader(file))
    else:
        counts = collections.Counter(json.loads(line)["seq"] for line in file)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def write_log(path: Path, rows: int) -> int:
    """Writes long-tailed sizes, each of 1..DISTINCT at least once, and gives their sum."""
    rng = np.random.default_rng(0)
    sizes = np.clip(rng.lognormal(8, 1.2, rows), 1, DISTINCT).astype(np.int64)
    sizes[:DISTINCT] = np.arange(1, DISTINCT + 1)
    rng.shuffle(sizes)
    header, form = FORMATS[path.suffix[1:]]
    with path.open("w") as file:
        file.write(header)
        for start in range(0, rows, DISTINCT):
            part = sizes[start : start + DISTINCT].tolist()
            file.writelines(form % (i, size, i % 997) for i, size in enumerate(part, start))
    return int(sizes.sum())


def cpu_seconds() -> float:
    """Of all finished children. Unlike wall time, it holds on a busy machine."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(binaries: Path, command: list[str], repeats: int) -> Cost:
    def once() -> Cost:
        start = cpu_seconds()
        output = subprocess.check_output([binaries / "benchmark_driver", "peak", *command])
        return Cost(cpu_seconds() - start, json.loads(output)["bytes"] / 1e6)

    return min((once() for _ in range(repeats)), key=lambda run: run.seconds)


def verify(command: list[str], expected: dict[str, int]) -> None:
    answer: dict[str, Any] = json.loads(subprocess.check_output(command))
    for key, value in expected.items():
        if answer[key] != value:
            sys.exit(f"`{' '.join(command)}` gave {key} = {answer[key]}, not {value}")


def measure(binaries: Path, path: Path, rows: int, repeats: int) -> tuple[Cost, Cost]:
    """Gives the costs of `gears` and of the peer."""
    useful = write_log(path, rows)
    binary, flags = str(binaries / "shapewright"), [str(path), "--columns", "seq", "--json"]
    gears = [binary, "gears", *flags, "-k", str(GEARS)]
    traffic = [binary, "traffic", *flags, "--cache-size", "1000"]
    verify(gears, {"total_useful": useful})
    verify(traffic, {"useful": useful, "requests": rows, "distinct_shapes": DISTINCT})
    costs = [cost(binaries, command, repeats) for command in (gears, traffic)]
    costs.append(cost(binaries, [sys.executable, "-c", PEER, str(path)], 1))
    cells = (f"{each.seconds:.2f} s, {each.megabytes:.0f} MB" for each in costs)
    row(f"{path.suffix[1:]}, {rows:,} rows, {path.stat().st_size / 1e6:.0f} MB", *cells)
    path.unlink()
    return costs[0], costs[-1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="an optimised build")
    parser.add_argument("--rows", type=int, default=10_000_000, help="in the longer log")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best of")
    args = parser.parse_args()
    if args.rows < 10 * DISTINCT:
        parser.error(f"--rows must be at least {10 * DISTINCT}")

    title = f"Traffic with {DISTINCT:,} distinct sizes: CPU time and peak memory"
    table(title, "Log", f"`gears -k {GEARS}`", "`traffic`", "Python, only counting")
    targets = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in FORMATS:
            path = Path(scratch) / f"log.{name}"
            short, _ = measure(args.build / "bin", path, args.rows // 10, args.repeats)
            ours, peer = measure(args.build / "bin", path, args.rows, args.repeats)
            speed, growth = peer.seconds / ours.seconds, ours.megabytes / short.megabytes
            targets += [
                Target(f"`gears` on {name}, times faster than Python counting", speed, 1.5, True),
                Target(f"`gears` on {name}, peak memory over that for a tenth", growth, 1.25),
            ]
    return report(targets)


if __name__ == "__main__":
    sys.exit(main())
