"""Measures shapewright beside its peers, and prints Markdown. Exits 1 if a target is missed."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import peers
import synthetic
from measure import ROOT, Target, report, row, table
from synthetic import WeightLayout

PARTS = ("speed", "memory", "scaling")


@dataclass(frozen=True)
class Settings:
    binaries: Path
    models: list[Path]
    repeats: int
    cap: float
    weight_bytes: int
    node_counts: list[int]


def drive(settings: Settings, *args: object) -> dict[str, Any]:
    """Runs the C++ driver, which fails if its results are wrong."""
    command = [str(settings.binaries / "benchmark_driver"), *map(str, args)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"`{' '.join(command)}` failed with status {done.returncode}")
    answer: dict[str, Any] = json.loads(done.stdout)
    return answer


def measure_speed(settings: Settings) -> list[Target]:
    table(
        "Speed",
        "Model",
        "Load + infer, ms",
        "`onnx`, ms",
        "`onnx-shape-inference`, ms",
        "New sizes, µs",
        "`onnx` again, µs",
    )

    def show(name: str, seconds: list[float], note: str = "") -> None:
        ours, plain, symbolic, resize, again = (s * 1e3 for s in seconds)
        slow = f"{symbolic:,.0f}" + (f" ({note})" if note else "")
        row(name, f"{ours:.2f}", f"{plain:.2f}", slow, f"{resize * 1e3:.2f}", f"{again * 1e3:,.0f}")

    rows: list[list[float]] = []
    for path in settings.models:
        ours = drive(settings, "infer", path, settings.repeats)["seconds"]
        plain = peers.time_onnx(path, settings.repeats)
        symbolic, note = peers.time_symbolic(path, settings.cap)
        resized = drive(settings, "resize", path, settings.repeats)
        again = peers.time_onnx_again(path, resized["inputs"], settings.repeats)
        rows.append([ours, plain, symbolic, resized["seconds"], again])
        show(path.stem, rows[-1], note)
    totals: list[float] = [sum(column) for column in zip(*rows, strict=True)]
    show("**Total**", totals)
    ours, plain, symbolic, resize, again = totals
    return [
        Target("Load + infer, times faster than `onnx`", plain / ours, 2, True),
        Target("Load + infer, times faster than `onnx-shape-inference`", symbolic / ours, 50, True),
        Target("New sizes, times faster than `onnx` again", again / resize, 1000, True),
    ]


def measure_memory(settings: Settings, scratch: Path) -> list[Target]:
    size = f"{settings.weight_bytes / 1e6:,.0f} MB"
    table(f"Peak memory with {size} of weights", "Weights", "`check`, MB", "`onnx`, MB")
    path = scratch / "heavy.onnx"
    check = [settings.binaries / "shapewright", "check", path, "--soc", "Ascend310P3"]
    script = "import onnx, sys; onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1]))"
    peaks = []
    for tensors in (10, 20_000):
        for as_nodes, raw in ((False, True), (False, False), (True, True), (True, False)):
            layout = WeightLayout(tensors, as_nodes, raw)
            synthetic.write_model(path, synthetic.heavy_graph(settings.weight_bytes, layout))
            peaks.append(drive(settings, "peak", *check)["bytes"] / 1e6)
            theirs = drive(settings, "peak", sys.executable, "-c", script, path)["bytes"] / 1e6
            row(layout, f"{peaks[-1]:.0f}", f"{theirs:,.0f}")
    return [Target(f"Peak MB of `check` on {size}, worst layout", max(peaks), 100)]


def measure_scaling(settings: Settings, scratch: Path) -> list[Target]:
    table("Scaling", "Nodes", "Load + infer, ms", "`onnx`, ms")
    path = scratch / "long.onnx"
    times = []
    for nodes in settings.node_counts:
        synthetic.write_model(path, synthetic.long_graph(nodes))
        # A process per run: in a reused one, small models alone would get their memory back warm.
        runs = [drive(settings, "infer", path, 1) for _ in range(settings.repeats)]
        if runs[0]["shaped"] < nodes:
            sys.exit(f"only {runs[0]['shaped']} of {nodes} tensors got a shape")
        times.append(min(run["seconds"] for run in runs))
        row(f"{nodes:,}", f"{times[-1] * 1e3:,.1f}", f"{peers.time_onnx(path, 1) * 1e3:,.1f}")
    return [
        Target(f"Time for {nodes:,} nodes over time for a tenth", longer / shorter, 12)
        for nodes, shorter, longer in zip(settings.node_counts[1:], times, times[1:], strict=False)
    ]


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    tools = ", ".join(f"{name} {version(name)}" for name in ("onnx", "onnx-shape-inference"))
    return f"Measured on {next(names, platform.machine())}, {os.cpu_count()} cores; {tools}."


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder of .onnx files")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="an optimised build")
    parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the best of")
    parser.add_argument(
        "--cap", type=float, default=30, help="seconds per onnx-shape-inference run"
    )
    parser.add_argument("--weights-mb", type=int, default=1024, help="MiB in the memory models")
    parser.add_argument("--nodes", type=int, default=10_000, help="the smallest scaling model")
    args = parser.parse_args()
    settings = Settings(
        binaries=args.build / "bin",
        models=sorted(args.models.glob("*.onnx")),
        repeats=args.repeats,
        cap=args.cap,
        weight_bytes=args.weights_mb << 20,
        node_counts=[args.nodes, args.nodes * 10, args.nodes * 100],
    )
    if not settings.models:
        parser.error(f"{args.models} holds no .onnx files")
    if not (settings.binaries / "benchmark_driver").exists():
        parser.error(f"{settings.binaries} holds no benchmark_driver; use `make benchmark`")

    print(describe_machine())
    peers.time_onnx(settings.models[0], 1)  # the first call registers every operator
    parts = args.only or PARTS
    targets = measure_speed(settings) if "speed" in parts else []
    with tempfile.TemporaryDirectory() as scratch:
        targets += measure_memory(settings, Path(scratch)) if "memory" in parts else []
        targets += measure_scaling(settings, Path(scratch)) if "scaling" in parts else []
    return report(targets)


if __name__ == "__main__":
    sys.exit(main())
