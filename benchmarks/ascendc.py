"""Runs Ascend C operators on the emulator. Times on the chip are modelled, never measured."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import ROOT, Target, report, row, table

PARTS = ("pdist", "float16", "fusion", "calibration", "speed")
PDIST = ROOT / "ascendc" / "ops" / "pdist"
OWN = ROOT / "benchmarks" / "ascendc"
ROWS, COLUMNS = 2048, 512
PAIRS = ROWS * (ROWS - 1) // 2
LARGE = {"n": ROWS, "m": COLUMNS}
SYSTEM_WORKSPACE = 16 << 20


@dataclass(frozen=True)
class Calibration:
    """A float16 Add of two 8192 x 8192 tensors, with the times in µs that the vendor quotes."""

    name: str
    attributes: dict[str, int]
    total: float
    vector: float
    copy_in: float
    copy_out: float


CALIBRATIONS = (
    Calibration("Scalar loop", {"cores": 1, "scalar": True}, 1_239_689, 0, 5916, 2485),
    Calibration("Vector", {"cores": 1}, 6910, 762, 6209, 2613),
    Calibration("48 cores", {}, 307, 15.9, 215, 54),
    Calibration("Larger tile", {"tile": 16384}, 269, 12.8, 184, 57),
    Calibration("Double buffer", {"tile": 16384, "buffers": 2}, 264, 12.8, 251, 85),
)


@dataclass(frozen=True)
class Emulator:
    binary: Path

    def test(self, folder: Path, case: dict[str, Any] | None, *flags: str) -> Any:
        """Runs one case, or else the folder's own sweep. Adds the wall time as `seconds`."""
        command = [str(self.binary), "op", "test", str(folder), "--json", *flags]
        with tempfile.TemporaryDirectory() as scratch:
            if case is not None:
                own = json.loads((folder / "op_test.json").read_text())
                kept = {key: own[key] for key in ("inputs", "outputs") if key in own}
                description = Path(scratch) / "op_test.json"
                description.write_text(json.dumps({**kept, "sweeps": [], "cases": [case]}))
                command += ["--description", str(description)]
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"`{' '.join(command)}` failed: {done.stderr}")
        return {**json.loads(done.stdout), "seconds": time.perf_counter() - start}

    def clean(self, folder: Path, case: dict[str, Any] | None, *flags: str) -> Any:
        result = self.test(folder, case, *flags)
        if result["diagnostics"] or not result["passed"] + result["uncompared"]:
            sys.exit(f"{folder.name} did not pass: {json.dumps(result['diagnostics'], indent=1)}")
        return result

    def model(
        self, folder: Path, dims: dict[str, int], dtype: str, soc: str = "910B3", **attributes: Any
    ) -> Any:
        flags = ("--soc", f"Ascend{soc}", "--dtype", dtype, "--timing-only", "--timeout", "600")
        lists = {name: [value] for name, value in attributes.items()}
        result = self.clean(folder, {"dims": dims, "attributes": lists}, *flags)
        return {**result["timeline"], "seconds": result["seconds"]}


def traffic_mb(timeline: Any) -> float:
    return float(timeline["bytes_read"] + timeline["bytes_written"]) / 1e6


def measure_pdist(emulator: Emulator) -> list[Target]:
    shares = ("buffer_occupancy", "buffer_touched", "vector_utilization", "imbalance")
    table(
        f"Pdist at {ROWS} x {COLUMNS} on a 910B3, modelled",
        *("Kernel", "µs", "Buffer allocated", "Buffer touched", "Vector utilisation"),
        *("Imbalance", "Buffer bandwidth", "Memory traffic, MB"),
    )

    def show(name: str, timeline: Any) -> None:
        percents = (f"{timeline[key]:.1%}" for key in (*shares, "buffer_bandwidth_use"))
        row(name, f"{timeline['total_us']:,.0f}", *percents, f"{traffic_mb(timeline):,.0f}")

    # With data, since the sums decide whether a tile is done again.
    case = {
        "dims": LARGE,
        "reference": "shapewright.pdist",
        "tolerance": {"float32": {"relative": 5e-5}},
    }
    flags = ("--soc", "Ascend910B3", "--dtype", "float32", "--strict", "--timeout", "600")
    ours = emulator.clean(PDIST, case, *flags)["timeline"]
    show("p = 2", ours)
    show("p = 2, float16 in and out", emulator.model(PDIST, LARGE, "float16"))
    for p in (0, 1, "inf", 3):
        show(f"p = {p}", emulator.model(PDIST, LARGE, "float32", p=p))
    emulator.clean(OWN / "pair_at_a_time", None)
    baseline = emulator.model(OWN / "pair_at_a_time", LARGE, "float32")
    show("A pair at a time, p = 2", baseline)
    speed_up = baseline["total_us"] / ours["total_us"]
    return [
        Target("Buffer occupancy, modelled, %", 100 * ours["buffer_occupancy"], 80, True),
        Target("Vector utilisation, modelled, %", 100 * ours["vector_utilization"], 85, True),
        Target("Imbalance of the cores, modelled, %", 100 * ours["imbalance"], 5),
        Target("Times faster than a pair at a time, modelled", speed_up, 8.7, True),
    ]


def largest_error(emulator: Emulator, folder: Path, dtypes: str, magnitude: float) -> float:
    """The least relative tolerance that a float32 output passes, to within 3%, by bisection."""

    def passes(tolerance: float) -> bool:
        case = {
            "inputs": {"x": {"shape": [128, COLUMNS], "range": [-magnitude, magnitude]}},
            "outputs": {"y": {"shape": [128 * 127 // 2]}},
            "reference": f"{OWN / 'references.py'}:pdist",
            "tolerance": {"float32": {"relative": tolerance}},
        }
        result = emulator.test(folder, case, "--soc", "Ascend910B3", "--dtype", dtypes)
        return bool(result["passed"] == 1)

    low, high = 1e-8, 1.0
    if not passes(high):
        return math.inf
    while high > 1.03 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


def measure_float16(emulator: Emulator) -> list[Target]:
    table("Precision", "Arithmetic", "µs, modelled", "Error, x in ±1", "Error, x in ±20")

    def show(name: str, folder: Path, dtypes: str, errors: list[float], prefix: str = "") -> None:
        total = emulator.model(folder, LARGE, dtypes)["total_us"]
        row(name, f"{total:,.0f}", *(f"{prefix}{error:.1e}" for error in errors))

    single = [largest_error(emulator, PDIST, "float32", size) for size in (1, 20)]
    show("float32", PDIST, "float32", single)
    rounded = [error + 2**-11 for error in single]
    show("float16 in and out, float32 inside", PDIST, "float16", rounded, "≤ ")
    folder = OWN / "half_pdist"
    emulator.clean(folder, None)
    half = [largest_error(emulator, folder, "float16:float32", size) for size in (1, 20)]
    show("All float16", folder, "float16:float16", half)
    return []


def measure_fusion(emulator: Emulator) -> list[Target]:
    table(
        "Fusion, modelled",
        *("Variant", "µs", "Memory traffic, MB", "Without the reads of x, MB"),
        "Workspace and intermediate, MB",
    )
    emulator.clean(OWN / "separate_normalize", None)
    plain = {dtype: emulator.model(PDIST, LARGE, dtype) for dtype in ("float32", "float16")}

    def show(name: str, dtype: str, intermediate: int, *timelines: Any) -> None:
        traffic = sum(map(traffic_mb, timelines))
        rest = traffic - plain[dtype]["bytes_read"] / 1e6
        extra = intermediate + max(t["workspace_bytes"] for t in timelines) - SYSTEM_WORKSPACE
        microseconds = sum(t["total_us"] for t in timelines)
        row(name, f"{microseconds:,.0f}", f"{traffic:.1f}", f"{rest:.1f}", f"{extra / 1e6:.3f}")

    for kind in ("softmax", "layer_norm"):
        second = emulator.model(
            OWN / "separate_normalize", {"n": PAIRS}, "float32", normalization=kind
        )
        show(f"Pdist, then `{kind}`", "float32", 4 * PAIRS, plain["float32"], second)
        for dtype in plain:
            fused = emulator.model(PDIST, LARGE, dtype, normalization=kind)
            show(f"Fused `{kind}`, {dtype}", dtype, 0, fused)
    return []


def measure_calibration(emulator: Emulator) -> list[Target]:
    table(
        "Calibration on a 910B1, in µs: modelled / quoted",
        *("Variant", "Total", "Off by", "Vector", "Copy in", "Copy out", "Wall time, s, measured"),
    )
    emulator.clean(OWN / "plain_add", None)
    errors, seconds = [], []
    for case in CALIBRATIONS:
        ours = emulator.model(
            OWN / "plain_add", {"n": 8192 * 8192}, "float16", "910B1", **case.attributes
        )
        total, *pipes = (
            f"{ours[key + '_us']:,.0f} / {getattr(case, key):,.0f}"
            for key in ("total", "vector", "copy_in", "copy_out")
        )
        errors.append(ours["total_us"] / case.total - 1)
        seconds.append(ours["seconds"])
        row(case.name, total, f"{errors[-1]:+.1%}", *pipes, f"{seconds[-1]:.1f}")
    return [
        Target("Worst calibration error, %", 100 * max(map(abs, errors)), 25),
        Target("Slowest timing-only run, measured, s", max(seconds), 60),
    ]


def measure_speed(emulator: Emulator) -> list[Target]:
    case = {"dims": {"n": 1 << 20}, "reference": "shapewright.broadcast_add"}
    flags = ("--soc", "Ascend910B1", "--strict")
    seconds = min(emulator.clean(OWN / "plain_add", case, *flags)["seconds"] for _ in range(3))
    return [Target("Add of 2^20 elements with all checks, measured, ms", 1e3 * seconds, 1000)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "bin" / "shapewright")
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    args = parser.parse_args()
    parts = (measure_pdist, measure_float16, measure_fusion, measure_calibration, measure_speed)
    by_name = dict(zip(PARTS, parts, strict=True))
    os.environ.setdefault("SHAPEWRIGHT_PYTHON", sys.executable)
    emulator = Emulator(args.binary)
    return report([target for name in args.only or PARTS for target in by_name[name](emulator)])


if __name__ == "__main__":
    sys.exit(main())
