"""Compares `check`, `padding` and `fix` with ONNX Runtime, on models that others exported.

    python benchmarks/real_models.py MODEL.onnx... [--avoid QuantizeLinear]

A dim that the first axis of an input names is taken for the batch, and the others are padded
unless they have one legal size. An integer input is all ones if its name holds "mask", and small
numbers otherwise. A change is the largest difference, as a share of the largest output value.
"""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from measure import ROOT, Target, report, row, table

# The tests' evaluator shares no code with the subject.
sys.path.append(str(ROOT / "tests" / "cli"))
evaluate = importlib.import_module("formula").evaluate

Arrays = dict[str, Any]
Sizes = dict[str, int]

BATCHES = (1, 2, 3)
LENGTHS = (32, 45, 71)
PADDING = 19
# Of an output's largest magnitude: rounding stays well below it, and a leak well above.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Subject:
    """A model, and the command under test."""

    binary: Path
    path: Path
    soc: str

    def ask(self, command: str, *flags: str) -> Any:
        words = [str(self.binary), command, str(self.path), "--json", *flags]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"{' '.join(words)}: {done.stderr}")
        return json.loads(done.stdout)


class Runtime:
    """A model in ONNX Runtime, unoptimised, so that every node runs as it is written."""

    def __init__(self, model: onnx.ModelProto) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def run(self, inputs: Arrays) -> Arrays:
        names = [output.name for output in self.session.get_outputs()]
        return dict(zip(names, self.session.run(None, inputs), strict=True))


def with_every_tensor(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    outputs = {"", *(output.name for output in copy.graph.output)}
    for node in copy.graph.node:
        copy.graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in node.output if name not in outputs
        )
    return copy


def shape_at(tensor: Any, sizes: Sizes) -> list[Any]:
    return [evaluate(dim, sizes) for dim in tensor["shape"]]


def make_inputs(declared: Mapping[str, Any], sizes: Sizes) -> Arrays:
    random = np.random.default_rng(0)
    inputs: Arrays = {}
    for name, tensor in declared.items():
        shape, dtype = shape_at(tensor, sizes), np.dtype(tensor["dtype"])
        if dtype.kind == "f":
            inputs[name] = random.standard_normal(shape).astype(dtype)
        elif "mask" in name:
            inputs[name] = np.ones(shape, dtype)
        else:
            # Only the table of words is sure to have more than two rows.
            inputs[name] = random.integers(0, 1000 if "input_ids" in name else 2, shape, dtype)
    return inputs


def difference(expected: Any, got: Any) -> float:
    """The largest difference, as a share of the largest magnitude expected."""
    if expected.shape != got.shape:
        return np.inf
    if expected.size == 0:
        return 0
    gap = np.abs(expected.astype(float) - got.astype(float)).max()
    return float(np.nan_to_num(gap / max(np.abs(expected).max(), 1e-30), nan=np.inf))


def judge_shapes(tensors: Any, actual: Arrays, sizes: Sizes) -> tuple[set[str], set[str]]:
    """The tensors with an unknown shape, and those with a wrong shape or dtype."""
    unknown, wrong = set(), set()
    for name, array in actual.items():
        tensor = tensors[name]
        if not isinstance(array, np.ndarray):
            continue
        if tensor["shape"] is None:
            unknown.add(name)
            continue
        shape = shape_at(tensor, sizes)
        if None in shape:
            unknown.add(name)
        if (
            tensor["dtype"] != array.dtype.name
            or len(shape) != array.ndim
            or any(dim not in (None, real) for dim, real in zip(shape, array.shape, strict=True))
        ):
            wrong.add(name)
    return unknown, wrong


def padding_changes(
    runtime: Runtime, inputs: Arrays, shapes: Mapping[str, list[int]], fills: Any
) -> dict[str, float]:
    """By how much each output of a padded run, once cropped, differs from the unpadded one."""
    padded = {}
    for name, array in inputs.items():
        padded[name] = np.full(shapes[name], fills.get(name, 0), array.dtype)
        padded[name][tuple(map(slice, array.shape))] = array
    large = runtime.run(padded)
    return {
        name: difference(small, large[name][tuple(map(slice, small.shape))])
        for name, small in runtime.run(inputs).items()
    }


def judge_padding(
    subject: Subject,
    runtime: Runtime,
    declared: Mapping[str, Any],
    all_sizes: list[Sizes],
    pad: list[str],
) -> dict[str, list[float]]:
    """For each verdict, the changes in the outputs that got it."""
    changes: dict[str, float] = {}
    answer = subject.ask("padding", "--pad", ",".join(pad))
    for sizes in all_sizes:
        inputs = make_inputs(declared, sizes)
        larger = sizes | {name: sizes[name] + PADDING for name in pad}
        padded = {name: shape_at(tensor, larger) for name, tensor in declared.items()}
        for name, gap in padding_changes(runtime, inputs, padded, answer["fills"]).items():
            changes[name] = max(gap, changes.get(name, 0))
    by_verdict: dict[str, list[float]] = {}
    for name, gap in changes.items():
        by_verdict.setdefault(answer["outputs"][name]["verdict"], []).append(gap)
    return by_verdict


def judge_fix(
    subject: Subject, avoid: list[str], runtime: Runtime, all_inputs: list[Arrays]
) -> tuple[str, bool]:
    """What `fix` did, and whether it changed an output by rewrites that it called exact."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "fixed.onnx"
        flags = [f"--avoid={op}" for op in avoid]
        rewrites = subject.ask("fix", "--soc", subject.soc, "-o", str(path), *flags)["rewrites"]
        fixed = Runtime(onnx.load(path))
        left = count_errors(Subject(subject.binary, path, subject.soc))
    gap = 0.0
    for inputs in all_inputs:
        got = fixed.run(inputs)
        gap = max(gap, *(difference(old, got[name]) for name, old in runtime.run(inputs).items()))
    inexact = sum(not rewrite["exact"] for rewrite in rewrites)
    text = f"{len(rewrites)} rewrites ({inexact} inexact), {left} errors left, {gap:.1g}"
    return text, inexact == 0 and gap > TOLERANCE


def count_errors(subject: Subject) -> int:
    found = subject.ask("check", "--soc", subject.soc)["diagnostics"]
    return sum(diagnostic["severity"] == "error" for diagnostic in found)


def compare(subject: Subject, avoid: list[str]) -> tuple[int, int, int]:
    """Prints the model's row, and counts wrong shapes, wrong verdicts and wrong fixes."""
    model = onnx.load(subject.path)
    runtime = Runtime(model)
    inference = subject.ask("infer")
    tensors = inference["tensors"]
    fixed = {
        legal["symbols"][0]: legal["min"]
        for legal in inference["legal_sizes"]
        if legal.get("min") is not None and legal["min"] == legal.get("max")
    }
    declared = {value.name: tensors[value.name] for value in runtime.session.get_inputs()}
    shapes = [tensor["shape"] for tensor in declared.values()]
    symbols = {dim for shape in shapes for dim in shape if str(dim).isidentifier()}
    pad = sorted(symbols - {shape[0] for shape in shapes if shape} - set(fixed))
    all_sizes = [
        dict.fromkeys(symbols, batch) | fixed | {name: length + 3 * i for i, name in enumerate(pad)}
        for batch, length in zip(BATCHES, LENGTHS, strict=True)
    ]
    all_inputs = [make_inputs(declared, sizes) for sizes in all_sizes]

    exposed = Runtime(with_every_tensor(model))
    unknown: set[str] = set()
    wrong: set[str] = set()
    for sizes, inputs in zip(all_sizes, all_inputs, strict=True):
        some_unknown, some_wrong = judge_shapes(tensors, exposed.run(inputs), sizes)
        unknown |= some_unknown
        wrong |= some_wrong
    for name in sorted(wrong | unknown):
        print(f"{subject.path}: {name} is said to be {tensors[name]}", file=sys.stderr)

    by_verdict = judge_padding(subject, runtime, declared, all_sizes, pad) if pad else {}
    fix, is_wrong_fix = judge_fix(subject, avoid, runtime, all_inputs)
    row(
        subject.path,
        len(exposed.session.get_outputs()),
        len(unknown),
        len(wrong),
        count_errors(subject),
        "; ".join(f"{verdict}, {max(gaps):.1g}" for verdict, gaps in by_verdict.items()),
        fix,
    )
    return len(wrong), sum(gap > TOLERANCE for gap in by_verdict.get("exact", [])), is_wrong_fix


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--soc", default="Ascend310P3")
    parser.add_argument("--avoid", action="append", default=[], help="passed to `fix`")
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "bin" / "shapewright")
    args = parser.parse_args()

    columns = ("Tensors", "Unknown", "Wrong", "Errors", "Padding, change", "Fix, change")
    table("Real models", "Model", *columns)
    faults = [compare(Subject(args.binary, path, args.soc), args.avoid) for path in args.models]
    names = ("Wrong shapes", "Changed outputs called exact", "Exact fixes that change an output")
    totals = map(sum, zip(*faults, strict=True))
    return report([Target(name, total, 0) for name, total in zip(names, totals, strict=True)])


if __name__ == "__main__":
    sys.exit(main())
