"""Checks padding verdicts by running a model at a true and a padded size in ONNX Runtime."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnxruntime.capi import onnxruntime_pybind11_state as state

import runtime
from formula import evaluate
from graph_text import symbols_of
from runtime import Sizes, input_shapes
from support import infer, run, save_model

#: For each output, where its cropped values differ; None if it is too small to crop.
Differences = dict[str, np.ndarray | None]
#: Each tensor in the true run and in the padded run.
Values = Mapping[str, tuple[np.ndarray, np.ndarray]]

#: Operators that can turn a rounding error into any difference.
JUMPS = {"ArgMax", "ArgMin", "Ceil", "Floor", "Sign", "Div"}
JUMPS |= {"Less", "LessOrEqual", "Greater", "GreaterOrEqual"}


def make_inputs(model: onnx.ModelProto, sizes: Sizes) -> dict[str, np.ndarray]:
    """Floats around 0 and integers 0 or 1. Inputs named `mask*` are 1, and `hide*` 0."""
    rng = np.random.default_rng(0)
    inputs = {}
    for value, shape in zip(model.graph.input, input_shapes(model, sizes).values(), strict=True):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        data = rng.integers(0, 2, shape) if dtype.kind in "iub" else rng.uniform(-1, 1, shape)
        if value.name.startswith(("mask", "length", "hide")):
            data = np.full(shape, 0 if value.name.startswith("hide") else 1)
        if value.name.startswith("positive"):
            data = np.abs(data) + 0.1
        inputs[value.name] = np.asarray(data).astype(dtype)
    return inputs


def crop(array: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    return array[(*map(slice, shape), ...)]


def differ(true: np.ndarray, padded: np.ndarray) -> np.ndarray | None:
    if true.ndim != padded.ndim or any(np.greater(true.shape, padded.shape)):
        return None
    cropped = crop(padded, true.shape)
    if true.dtype.kind != "f":
        return np.asarray(true != cropped)
    scale = np.abs(true[np.abs(true) < 5e3]).max(initial=1)
    tolerance = 1e-2 if true.dtype == np.float16 else 1e-4
    return ~np.isclose(cropped, true, rtol=tolerance, atol=tolerance * scale)


def is_rounded_apart(true: np.ndarray, padded: np.ndarray) -> bool:
    wrong = differ(true, padded)
    return wrong is not None and bool((~wrong & (true != crop(padded, true.shape))).any())


def is_sound(model: onnx.ModelProto, name: str, values: Values) -> bool:
    """False where the runs break an assumption, or ONNX Runtime reads out of bounds."""
    y = values[name][0]
    if y.dtype.kind == "f" and not (y < np.inf).all():
        return False
    node = next(node for node in model.graph.node if name in node.output)
    read = [values[source] for source in node.input if source in values]
    if node.op_type in JUMPS and any(is_rounded_apart(*both) for both in read):
        wrong = differ(*values[name])
        return wrong is None or not wrong.any()
    if node.op_type == "Pad" and any(attribute.s == b"reflect" for attribute in node.attribute):
        return bool(np.less(y.shape, np.multiply(read[0][0].shape, 2)).all())
    return node.op_type != "STFT" or read[0][0].shape[-1] != 2


def run_pairs(
    model: onnx.ModelProto, pairs: Sequence[tuple[Sizes, Sizes]], fills: Mapping[str, float]
) -> list[Differences | None]:
    """None for a pair at which a run fails. Outputs from the first unsound one on are left out."""
    try:
        session = runtime.load(model, reference=False)
    except (state.NotImplemented, state.Fail):
        return []
    found: list[Differences | None] = []
    for true, padded in pairs:
        inputs = make_inputs(model, true)
        larger = {}
        for name, shape in input_shapes(model, padded).items():
            larger[name] = np.full(shape, fills.get(name, 0), inputs[name].dtype)
            crop(larger[name], inputs[name].shape)[...] = inputs[name]
        try:
            results = zip(
                model.graph.output, session(None, inputs), session(None, larger), strict=True
            )
        except Exception:
            found.append(None)
            continue
        tensors = {o.name: (a, b) for o, a, b in results if isinstance(a, np.ndarray)}
        values = {name: (inputs[name], larger[name]) for name in inputs} | tensors
        names = takewhile(lambda name, values=values: is_sound(model, name, values), tensors)
        found.append({name: differ(*tensors[name]) for name in names})
    return found


@dataclass
class Trial:
    """The verdicts for one choice of padded symbols, and what real runs showed."""

    outputs: dict[str, Any]
    pairs_run: int = 0
    contradictions: list[str] = field(default_factory=list)
    #: The outputs that some pair changed.
    changed: set[str] = field(default_factory=set)
    #: For each output and axis, how far from the end a change was seen.
    depths: dict[tuple[str, int], int] = field(default_factory=dict)

    def record(self, differences: Differences, where: str) -> None:
        self.pairs_run += 1
        for name, wrong in differences.items():
            output = self.outputs[name]
            if wrong is not None and not wrong.any():
                continue
            self.changed.add(name)
            if wrong is not None:
                for axis, first in enumerate(np.argwhere(np.atleast_1d(wrong)).min(axis=0)):
                    depth = np.atleast_1d(wrong).shape[axis] - first
                    self.depths[name, axis] = max(self.depths.get((name, axis), 0), depth)
                for border in output["borders"]:
                    keep = max(wrong.shape[border["axis"]] - border["width"], 0)
                    wrong = wrong.take(range(keep), axis=border["axis"])
            if output["verdict"] in ("exact", "border") and (wrong is None or wrong.any()):
                self.contradictions.append(f"{name} is {output}, but changed at {where}")


def try_padding(
    model: onnx.ModelProto,
    folder: Path,
    pad: Sequence[str],
    sizes: Sequence[int],
    *,
    fills: Mapping[str, float] | None = None,
    home: Sizes | None = None,
    pairs: int = 12,
) -> Trial:
    """Draws legal pairs of sizes, near `home` if that is given, until `pairs` are found."""
    path = save_model(model, folder / "padded.onnx")
    flags = [word for item in (fills or {}).items() for word in ("--fill", "{}={}".format(*item))]
    answer = run("padding", path, "--pad", ",".join(pad), "--json", *flags)
    if answer.status == 2 and "cannot grow by itself" in answer.stderr:
        return Trial({})
    assert answer.status != 2, answer.stderr
    result = answer.json
    rules = [text for text in result["assumptions"] if " == " in text]
    rules += [c["expr"] for c in infer(path).json["constraints"] if c["kind"] != "run-time"]

    def is_legal(at: Sizes) -> bool:
        try:
            return all(evaluate(rule, at) for rule in rules)
        except (NameError, ZeroDivisionError):
            return False

    rng = random.Random(0)
    names = symbols_of(model)
    found: list[tuple[Sizes, Sizes]] = []
    for _ in range(60 * pairs):
        shared, more = rng.choice(sizes), rng.choice(sizes)
        true = {name: rng.choice([shared, rng.choice(sizes)]) for name in names}
        true |= {name: size for name, size in (home or {}).items() if rng.random() < 0.6}
        padded = true | {name: true[name] + more for name in result["pad"]}
        if len(found) < pairs and is_legal(true) and is_legal(padded):
            found.append((true, padded))
    trial = Trial(result["outputs"])
    for pair, differences in zip(
        found, runtime.apart(run_pairs, model, found, fills or {}) or [], strict=False
    ):
        if differences is not None:
            trial.record(differences, f"{pair[0]} padded to {pair[1]}")
    return trial
