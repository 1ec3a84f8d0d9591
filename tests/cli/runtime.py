"""Finds a model's real shapes by running it in ONNX Runtime or onnx's reference evaluator."""

import faulthandler
import multiprocessing
import os
import resource
import signal
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

Sizes = Mapping[str, int]


class CannotLoadError(Exception):
    """The runtime refuses the model at every size."""


@dataclass(frozen=True)
class Outcome:
    """One run: the dtype and shape of each output that is a tensor, or the runtime's complaint."""

    tensors: dict[str, tuple[str, tuple[int, ...]]] = field(default_factory=dict)
    error: str | None = None


CRASH = Outcome(error="the runtime crashed")


def input_shapes(model: onnx.ModelProto, sizes: Sizes) -> dict[str, tuple[int, ...]]:
    return {
        value.name: tuple(
            sizes[dim.dim_param] if dim.dim_param else dim.dim_value
            for dim in value.type.tensor_type.shape.dim
        )
        for value in model.graph.input
    }


def make_inputs(model: onnx.ModelProto, sizes: Sizes) -> dict[str, np.ndarray]:
    """Floats in [0, 1), zeros for integers (which may be indices), and any bools and words."""
    random = np.random.default_rng(0)
    inputs = {}
    for value, shape in zip(model.graph.input, input_shapes(model, sizes).values(), strict=True):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        if dtype.kind in "iu":
            data = np.zeros(shape)
        elif dtype.kind == "O":
            data = random.choice(["a", "b c", "d e f"], shape)
        else:
            data = random.random(shape) < 0.5 if dtype.kind == "b" else random.random(shape)
        inputs[value.name] = np.asarray(data).astype(dtype)
    return inputs


def load(model: onnx.ModelProto, reference: bool) -> Callable[..., Any]:
    if reference:
        return ReferenceEvaluator(model).run
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    options.enable_mem_reuse = False
    options.log_severity_level = 4
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers).run


def run_here(model: onnx.ModelProto, all_sizes: Sequence[Sizes], reference: bool) -> list[Outcome]:
    try:
        run = load(model, reference)
    except Exception as error:
        raise CannotLoadError(str(error)) from None
    outcomes = []
    for sizes in all_sizes:
        inputs = make_inputs(model, sizes)
        # A kernel that spins is ended by this timer, which counts processor time alone.
        signal.setitimer(signal.ITIMER_VIRTUAL, 1.0)
        try:
            values = run(None, inputs)
        except Exception as error:
            outcomes.append(Outcome(error=f"{error} ({error.__cause__})"))
            continue
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        tensors = {
            output.name: ("string" if value.dtype.kind in "OU" else value.dtype.name, value.shape)
            for output, value in zip(model.graph.output, values, strict=True)
            if isinstance(value, np.ndarray | np.generic)
        }
        outcomes.append(Outcome(tensors))
    return outcomes


def confine() -> None:
    # A random graph may ask for any amount of memory.
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    faulthandler.disable()
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


@cache
def worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("fork"), confine)


def apart(function: Callable[..., Any], *args: object) -> Any:
    """Calls a function in another process, as some kernels crash; None if it did."""
    try:
        return worker().submit(function, *args).result()
    except BrokenProcessPool:
        worker().shutdown()
        worker.cache_clear()
        return None


def run(
    model: onnx.ModelProto, all_sizes: Sequence[Sizes], reference: bool = False
) -> list[Outcome]:
    """Runs the model at each size."""
    outcomes = apart(run_here, model, all_sizes, reference)
    if outcomes is not None:
        return outcomes
    if len(all_sizes) == 1:
        return [CRASH]
    return [run(model, [sizes], reference)[0] for sizes in all_sizes]
