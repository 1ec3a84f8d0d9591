"""Times the two other shape-inference tools. Each gets the best of its runs."""

import logging
import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import onnx
import onnx_ir
import onnx_shape_inference

Shapes = list[list[int] | None]


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def load(path: Path) -> onnx.ModelProto:
    return onnx.load(path, load_external_data=False)


def infer(model: onnx.ModelProto) -> onnx.ModelProto:
    return onnx.shape_inference.infer_shapes(model, data_prop=True)


def time_onnx(path: Path, repeats: int) -> float:
    """Load + onnx.shape_inference."""
    return best_seconds(lambda: infer(load(path)), repeats)


def time_onnx_again(path: Path, sizes: list[Shapes], repeats: int) -> float:
    """The mean time of onnx.shape_inference on a loaded model with its input shapes set."""
    model = load(path)
    weights = {initializer.name for initializer in model.graph.initializer}
    inputs = [entry for entry in model.graph.input if entry.name not in weights]
    total = 0.0
    for shapes in sizes:
        for entry, shape in zip(inputs, shapes, strict=True):
            for dim, size in zip(entry.type.tensor_type.shape.dim, shape or [], strict=False):
                dim.dim_value = size
        total += best_seconds(lambda: infer(model), repeats)
    return total / len(sizes)


def report_symbolic_run(path: Path, pipe: Connection) -> None:
    logging.disable(logging.WARNING)
    pipe.send("started")
    start = time.perf_counter()
    outcome = ""
    try:
        onnx_shape_inference.infer_symbolic_shapes(onnx_ir.load(path))
    except Exception as error:
        outcome = type(error).__name__
    pipe.send((time.perf_counter() - start, outcome))


def time_symbolic(path: Path, cap: float) -> tuple[float, str]:
    """Load + onnx-shape-inference, and why it did not finish, if it did not.

    A run that is stopped counts as `cap` seconds, and one that fails as the time until it failed:
    both less than the real cost. It runs once, as SymPy's cache would answer a second run.
    """
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=report_symbolic_run, args=(path, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        result: tuple[float, str] = ours.recv() if ours.poll(cap) else (cap, "stopped")
        return result
    finally:
        process.kill()
        process.join()
