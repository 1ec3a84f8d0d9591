"""Checks the models that `shapewright fix` writes against their originals, in ONNX Runtime.

    python benchmarks/fix.py DIR [--fill SCRIPT] [--only NAME ...]

DIR holds NAME.onnx files whose weights are left out, and NAME.truth.json.gz, whose `runs` and
`accepted` give legal sizes. SCRIPT defines `fill_weights(model, folder)`, which writes a runnable
copy; the default is ../tools/fill_weights.py. Each model is fixed as it is and compared at its
three smallest sizes, and fixed again with --dims and compared at the smallest of its `runs`. ONNX
Runtime has its default options, on one thread.
"""

import argparse
import gzip
import json
import math
import runpy
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort  # type: ignore[import-untyped,unused-ignore]

from measure import ROOT, Target, report, row, table

TOLERANCE = 1e-4
SEGMENTERS = ("deeplabv3", "segformer")

Sizes = dict[str, int]


def session_of(path: Path) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return ort.InferenceSession(str(path), options)


def feeds_for(session: Any, sizes: Sizes) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    feeds = {}
    for value in session.get_inputs():
        terms = [str(dim).split(" + ") for dim in value.shape]
        shape = [sum(sizes[t] if t in sizes else int(t) for t in dim) for dim in terms]
        name = value.type.removeprefix("tensor(").removesuffix(")")
        dtype = np.dtype({"float": "float32", "double": "float64"}.get(name, name))
        array: Any = rng.random(shape) if dtype.kind == "f" else rng.integers(0, 2, shape)
        if "mask" in value.name:
            array = np.ones(shape)
            array[:1, ..., shape[-1] // 2 + 1 :] = 0
        feeds[value.name] = array.astype(dtype)
    return feeds


def largest_error(original: Any, fixed: Path, all_sizes: list[Sizes]) -> float:
    """Relative to the largest value of each output."""
    onnx.checker.check_model(fixed)
    session = session_of(fixed)
    worst = 0.0
    for sizes in all_sizes:
        feeds = feeds_for(original, sizes)
        for old, new in zip(original.run(None, feeds), session.run(None, feeds), strict=True):
            if (old.shape, old.dtype) != (new.shape, new.dtype):
                return math.inf
            if not np.array_equal(old, new):
                error = np.abs(old * 1.0 - new * 1.0).max() / np.abs(old * 1.0).max()
                worst = max(worst, float(np.nan_to_num(error, nan=math.inf)))
    return worst


def fix(binary: Path, model: Path, target: Path, sizes: Sizes, *flags: str) -> Any:
    command = [str(binary), "fix", str(model), "--soc", "Ascend310P3", "-o", str(target), "--json"]
    command += [f"--dims={symbol}={size}" for symbol, size in sizes.items()]
    return json.loads(subprocess.run([*command, *flags], capture_output=True, check=False).stdout)


def placed(result: Any, engine: str) -> str:
    counts = (
        sum(p["engine"] == engine for p in result[k]["placement"]) for k in ("before", "after")
    )
    return " → ".join(map(str, counts))


def linear_resizes(path: Path) -> int:
    nodes = onnx.load(path, load_external_data=False).graph.node
    return sum(n.op_type == "Resize" and any(a.s == b"linear" for a in n.attribute) for n in nodes)


def measure(binary: Path, model: Path, truth: Any, faults: Counter[str]) -> None:
    legal = [run["dims"] for run in truth["runs"]] + truth["accepted"]
    distinct = {tuple(sizes.items()): sizes for sizes in legal if all(sizes.values())}
    sizes = sorted(distinct.values(), key=lambda each: math.prod(each.values()))[:3]
    original = session_of(model)
    target = model.with_name("fixed.onnx")
    start = time.perf_counter()
    result = fix(binary, model, target, {})
    seconds = time.perf_counter() - start
    errors = [largest_error(original, target, sizes)]
    # Folding lets the runtime pick other kernels. On an image of a few pixels a detector's scores
    # tie, and their rounding then decides which boxes it keeps.
    ordinary = min(
        (run["dims"] for run in truth["runs"] if all(run["dims"].values())),
        key=lambda each: math.prod(each.values()),
    )
    static = fix(binary, model, target, ordinary)
    errors.append(largest_error(original, target, [ordinary]))
    codes = [d["code"] for each in (result, static) for d in each["after"]["diagnostics"]]
    faults["opset"] += codes.count("unsupported-opset")
    if model.stem == "bert_ort_fused":
        faults["fused"] += codes.count("unsupported-op")
    if model.stem in SEGMENTERS:
        square = {"batch": 1, "height": 512, "width": 512}
        for given in (square, {"height": 512, "width": 512}):
            fix(binary, model, target, given, "--avoid", "Resize:linear")
            faults["linear"] += linear_resizes(target)
            errors.append(largest_error(original, target, [square]))
    faults["differ"] += max(errors) > TOLERANCE
    counts = [
        placed(each, engine) for each in (result, static) for engine in ("unsupported", "ai_cpu")
    ]
    row(model.stem, len(result["rewrites"]), *counts, f"{max(errors):.1e}", f"{seconds:.2f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fill", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "bin" / "shapewright")
    args = parser.parse_args()
    script = args.fill or args.folder.resolve().parent / "tools" / "fill_weights.py"
    fill = runpy.run_path(str(script))["fill_weights"]
    models = [m for m in sorted(args.folder.glob("*.onnx")) if not args.only or m.stem in args.only]
    if not models:
        parser.error("there are no such models")

    faults: Counter[str] = Counter()
    columns = ("Unsupported", "AI CPU", "With --dims: unsupported", "AI CPU")
    table("Fixes for Ascend310P3", "Model", "Rewrites", *columns, "Largest error", "Seconds")
    for model in models:
        truth = json.loads(gzip.decompress(model.with_suffix(".truth.json.gz").read_bytes()))
        with tempfile.TemporaryDirectory() as folder:
            measure(args.binary, fill(model, Path(folder)), truth, faults)
    labels = {
        "differ": f"Models that differ by over {TOLERANCE}",
        "opset": "Opset errors left",
        "fused": "unsupported-op left in bert_ort_fused",
        "linear": "Linear Resizes left at 512 x 512",
    }
    return report([Target(what, faults[key], 0) for key, what in labels.items() if key in faults])


if __name__ == "__main__":
    sys.exit(main())
