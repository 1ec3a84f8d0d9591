"""Measures Pdist, BroadcastAdd and format conversion beside their peers, and checks each result.

It needs shapewright, torch, SciPy and numkong in one Python, and build/bin/benchmark_limit. Prints
Markdown, and exits 1 if a target is missed.
"""

import argparse
import math
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numkong
import numpy as np
import numpy.typing as npt
import scipy.spatial.distance
import torch

import shapewright as sw
from measure import ROOT, Target, report, row, table

Array = npt.NDArray[np.float32]
Work = Callable[[], object]

#: Rows, columns, p, the speed-up to reach, and our vector operations for each pair and column.
PDIST_CASES = [
    (2000, 128, 2.0, 4, 2),
    (1000, 1024, 2.0, 4, 2),
    (2000, 128, 1.0, 2, 3),
    (2000, 128, math.inf, 2, 3),
    (2000, 128, 0.0, 2, 3),
    (500, 128, 3.0, 30, 4),
    (500, 128, 1.7, 10, 30),
    (4000, 8, 2.0, 2.5, 2),
]
ADD_CASES = [
    ((512, 512, 3), (3,)),
    ((512, 512, 3), (512, 512, 1)),
    ((2048, 2048), (2048, 2048)),
    ((2048, 2048), (2048,)),
    ((2048, 1), (1, 2048)),
    ((8, 64, 56, 56), (64, 1, 1)),
    ((32, 128, 768), (768,)),
    ((256, 256), (256, 256)),
    ((100, 100), (100,)),
    ((8,), (8,)),
]
#: What counts as level between two runs of the same speed.
NOISE = 0.9


def random(*shape: int) -> Array:
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def seconds(*works: Work) -> list[float]:
    """The best time of each. They take turns, so that a slow spell of the machine hits them all."""
    best = [math.inf] * len(works)
    calls = [1] * len(works)
    start = time.perf_counter()
    rounds = 0
    while rounds < 5 or time.perf_counter() - start < 1.5 * len(works):
        rounds += 1
        for k, work in enumerate(works):
            before = time.perf_counter()
            for _ in range(calls[k]):
                work()
            best[k] = min(best[k], (time.perf_counter() - before) / calls[k])
            calls[k] = math.ceil(0.01 / best[k])
    return best


def relative_error(x: Array, p: float, result: Any) -> float:
    wide = x.astype(np.float64)
    if p == 0:
        wanted = scipy.spatial.distance.pdist(wide, "hamming") * x.shape[1]
    else:
        wanted = scipy.spatial.distance.pdist(wide, "minkowski", p=p)
    return float(np.max(np.abs(np.asarray(result) - wanted) / wanted))


def measure_pdist(lanes_per_second: float) -> list[Target]:
    title = "Pdist, in 10⁹ pair-columns a second"
    peers = ("`torch.pdist`", "SciPy", "`torch.cdist`", "numkong")
    table(title, "Input", "p", "shapewright", "Of the limit", *peers, "Relative error")
    targets = []
    worst = 0.0
    for rows, columns, p, floor, operations in PDIST_CASES:
        x = random(rows, columns)
        t = torch.from_numpy(x)
        works: list[Work] = [partial(sw.pdist, x, p), partial(torch.pdist, t, p)]
        if p == 2:
            works += [partial(scipy.spatial.distance.pdist, x), partial(torch.cdist, t, t)]
            works += [partial(numkong.euclideans_symmetric, x)]
        rates = [rows * (rows - 1) / 2 * columns / time for time in seconds(*works)]
        error = relative_error(x, p, works[0]())
        worst = max(worst, error)
        shown = [f"{rate / 1e9:.3g}" for rate in rates] + [""] * (5 - len(rates))
        share = f"{rates[0] * operations / lanes_per_second:.0%}"
        row(f"{rows} x {columns}", f"{p:g}", shown[0], share, *shown[1:], f"{error:.0e}")

        name = f"Pdist {rows} x {columns}, p = {p:g}, over"
        if columns == 8:
            targets.append(
                Target(f"{name} torch and SciPy", rates[0] / max(rates[1:3]), floor, True)
            )
        else:
            targets.append(Target(f"{name} `torch.pdist`", rates[0] / rates[1], floor, True))
        if p == 2:
            targets.append(Target(f"{name} `torch.cdist`", rates[0] / rates[3], 1, True))
            targets.append(Target(f"{name} numkong", rates[0] / rates[4], 1, True))
    return [*targets, Target("Pdist's largest relative error, in millionths", worst * 1e6, 10)]


def measure_threads() -> list[Target]:
    def on(threads: int, x: Array) -> object:
        sw.set_num_threads(threads)
        return sw.pdist(x)

    def side_by_side(x: Array) -> None:
        """Two calls that share nothing: what the machine's second core is worth at the moment."""
        sw.set_num_threads(1)
        other = threading.Thread(target=sw.pdist, args=(x,))
        other.start()
        sw.pdist(x)
        other.join()

    table("Pdist on two cores, over one", "Input", "Two threads", "Two separate calls")
    targets = []
    for rows, columns in ((2000, 128), (1000, 1024)):
        x = random(rows, columns)
        one, two, both = seconds(partial(on, 1, x), partial(on, 2, x), partial(side_by_side, x))
        row(f"{rows} x {columns}", f"{one / two:.2f}", f"{2 * one / both:.2f}")
        np.testing.assert_array_equal(on(2, x), on(1, x))
        targets.append(
            Target(f"Pdist {rows} x {columns}, two threads over one", one / two, 1.8, True)
        )
    return targets


def measure_working_memory() -> list[Target]:
    """In a new process, whose peak is this call's."""
    script = """if True:
        import numpy as np, shapewright as sw
        def peak():
            return next(int(l.split()[1]) * 1024 for l in open("/proc/self/status") if "VmHWM" in l)
        x = np.ones((4000, 8000), np.float32)
        x[:, 0] = range(4000)
        before = peak()
        result = sw.pdist(x)
        print((peak() - before - result.nbytes) / x.nbytes)"""
    copies = float(subprocess.check_output([sys.executable, "-c", script]))
    return [Target("Pdist's memory beyond the output, in copies of the input", round(copies, 1), 1)]


def compare(name: str, ours: Work, numpy_work: Work, torch_work: Work) -> float:
    """Prints a row, and gives our speed over the faster peer's."""
    result = np.asarray(ours())
    np.testing.assert_array_equal(result, numpy_work())
    np.testing.assert_array_equal(result, np.asarray(torch_work()))
    *times, copy = seconds(ours, numpy_work, torch_work, result.copy)
    speed_up = min(times[1:]) / times[0]
    row(
        name, *(f"{time * 1e6:,.1f}" for time in times), f"{speed_up:.2f}", f"{copy / times[0]:.0%}"
    )
    return speed_up


COLUMNS = ("shapewright", "NumPy", "torch", "Over the faster", "Of a plain copy's speed")


def measure_add() -> list[Target]:
    table("BroadcastAdd, in µs", "Shapes", *COLUMNS)
    cases = {f"`{list(a)} + {list(b)}`": (random(*a), random(*b)) for a, b in ADD_CASES}
    cases["`[1024, 1024]` + its transpose"] = (square := random(1024, 1024), square.T)
    cases["Both transposed"] = (square.T, (square + 1).T)
    speed_ups = [
        compare(
            name,
            partial(sw.broadcast_add, x, y),
            partial(np.add, x, y),
            partial(torch.add, torch.from_numpy(x), torch.from_numpy(y)),
        )
        for name, (x, y) in cases.items()
    ]
    return [
        Target("BroadcastAdd `[512, 512, 3] + [3]`, over the faster peer", speed_ups[0], 3, True),
        Target(
            "BroadcastAdd's worst case, % of the faster peer's speed",
            100 * min(speed_ups),
            round(100 * NOISE),
            True,
        ),
    ]


def measure_formats() -> list[Target]:
    table("Format conversion of `[1, 21, 512, 512]`, in µs", "From and to", *COLUMNS)
    shape = (1, 21, 512, 512)
    nchw = random(*shape)
    nhwc = np.ascontiguousarray(nchw.transpose(0, 2, 3, 1))
    blocked = random(1, 2, 512, 512, 16)

    def permuted(x: Array, *order: int) -> tuple[Work, Work]:
        return x.transpose(order).copy, torch.from_numpy(x).permute(order).contiguous

    def unblock(x: Any, out: Any, move: Callable[..., Any]) -> Any:
        """Faster than permuting both blocks whole and slicing."""
        out[:, :16] = move(x[:, 0], 3, 1)
        out[:, 16:] = move(x[:, 1, :, :, :5], 3, 1)
        return out

    speed_ups = {
        "NHWC": compare(
            "NHWC to NCHW",
            partial(sw.convert_format, nhwc, "NHWC", "NCHW"),
            *permuted(nhwc, 0, 3, 1, 2),
        ),
        "NC1HWC0": compare(
            "NC1HWC0 to NCHW",
            partial(sw.convert_format, blocked, "NC1HWC0", "NCHW", shape=shape),
            lambda: unblock(blocked, np.empty(shape, np.float32), np.moveaxis),
            lambda: unblock(torch.from_numpy(blocked), torch.empty(shape), torch.movedim),
        ),
    }
    compare(
        "NCHW to NHWC",
        partial(sw.convert_format, nchw, "NCHW", "NHWC"),
        *permuted(nchw, 0, 2, 3, 1),
    )
    return [
        Target(f"{name} to NCHW, over the faster peer", speed_up, 2.5, True)
        for name, speed_up in speed_ups.items()
    ]


def main() -> int:
    parts = ("pdist", "threads", "memory", "add", "formats")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    args = parser.parse_args()

    target, limit = subprocess.check_output(
        [args.build / "bin" / "benchmark_limit"], text=True
    ).split()
    print(f"{target}; the limit is {float(limit) / 2e9:.1f} 10⁹ pair-columns a second for p = 2.")
    print(f"torch {torch.__version__}, NumPy {np.__version__}, SciPy {scipy.__version__}", end="")
    print(f", numkong {numkong.__version__}.")
    torch.set_num_threads(1)
    sw.set_num_threads(1)
    measures: tuple[Callable[[], list[Target]], ...] = (
        partial(measure_pdist, float(limit)),
        measure_threads,
        measure_working_memory,
        measure_add,
        measure_formats,
    )
    chosen = (measure for part, measure in zip(parts, measures, strict=True) if part in args.only)
    return report([target for measure in chosen for target in measure()])


if __name__ == "__main__":
    sys.exit(main())
