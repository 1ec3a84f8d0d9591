"""Measures the runtime: gears beside pad-to-max on ONNX Runtime, a Session's own cost, and stress.

The models need their weights. Prints Markdown, and exits 1 if a target is missed.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import ROOT, Target, report, row, table


def replay(build: Path, model: Path, symbol: str, lengths: list[int], *flags: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        traffic = Path(folder) / "traffic.csv"
        traffic.write_text("\n".join([symbol, *map(str, lengths)]))
        command = [str(build / "bin" / "shapewright"), "replay", str(model), str(traffic)]
        command += ["--json", "--verify", "--threads", "1", *flags]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    result = json.loads(done.stdout)
    if not result.get("strategies") or result["refused"]:
        sys.exit(f"{model}: {result['diagnostics']}")
    for name, strategy in result["strategies"].items():
        figures = (
            f"{strategy[key]:,.2f}" for key in ("throughput", "speed_up", "p50_ms", "p99_ms")
        )
        row(f"{model.stem}, {len(lengths):,}", name, *figures)
    return result


def agreement(name: str, result: Any) -> Target:
    worst = max(float(output["difference"]) for output in result["differences"].values())
    return Target(f"{name}: difference from unpadded, in millionths", worst * 1e6, 10)


def measure_models(args: argparse.Namespace) -> list[Target]:
    with args.traffic.open(newline="") as file:
        lengths = [int(request[args.column]) for request in csv.DictReader(file)]
    # Evenly spaced, so that the sample has the whole trace's mix; and with its longest.
    sample = [*lengths[:: args.every], max(lengths)]
    columns = ("Strategy", "Requests a second", "Over pad-to-max", "p50, ms", "p99, ms")
    table("Replay", "Model, requests", *columns)
    targets = []
    if args.t5:
        result = replay(args.build, args.t5, "seq", sample, "--values", "input_ids=0..99")
        gain = result["strategies"]["gears"]["speed_up"]
        targets += [Target("T5: gears over pad-to-max", gain, 3.2, True), agreement("T5", result)]
    if args.minilm:
        clipped = [min(length, 512) for length in sample]
        flags = ("--values", "input_ids=1000..29999")
        result = replay(args.build, args.minilm, "sequence_length", clipped, *flags)
        targets.append(agreement("MiniLM", result))
    if args.din:
        flags = ("--gears", "history=32,64,96,128,192,256")
        result = replay(args.build, args.din, "history", lengths, *flags)
        pool = result["strategies"]["gears"]["pool"]
        saved = 100 * (1 - pool["allocations"] / pool["requests"])
        name = f"DIN: % of {pool['requests']:,} allocator calls that the pool saves"
        targets += [agreement("DIN", result), Target(name, saved, 99, True)]
    return targets


def measure_session(build: Path) -> list[Target]:
    result = json.loads(subprocess.check_output([build / "bin" / "benchmark_session"]))
    paths = result["paths"]
    table("A warm request with an idle backend", "Path", "µs", "A plain copy of its inputs, µs")
    for name, path in paths.items():
        row(name, f"{path['us']:.2f}", f"{path['copy_us']:.2f}")
    failures = ("backend_failures", "memory_failures")
    table("A million requests from 8 threads", "Right", "Backend failures", "Allocation failures")
    row(*(f"{result[key]:,}" for key in ("right", *failures)))
    heap = result["heap"]
    return [
        Target("µs for a request, copies included", max(p["us"] for p in paths.values()), 2),
        Target("Heap allocations once warm", sum(p["allocations"] for p in paths.values()), 0),
        Target("Wrong results and unprovoked failures", result["wrong"] + result["unprovoked"], 0),
        Target("Bytes leaked", result["leaked_bytes"], 0),
        Target("MB of heap growth after the first fifth", (max(heap[1:]) - heap[1]) / 1e6, 1),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--traffic", type=Path, help="a CSV file of request lengths")
    parser.add_argument("--column", default="GeneratedTokens")
    parser.add_argument("--every", type=int, default=40, help="the transformers get every Nth")
    for model in ("t5", "minilm", "din"):
        parser.add_argument(f"--{model}", type=Path, metavar="MODEL.onnx")
    args = parser.parse_args()
    if (args.t5 or args.minilm or args.din) and not args.traffic:
        parser.error("a model needs --traffic")
    targets = measure_models(args) if args.traffic else []
    return report([*targets, *measure_session(args.build)])


if __name__ == "__main__":
    sys.exit(main())
