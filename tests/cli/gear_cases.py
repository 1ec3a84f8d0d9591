"""Small models and traffic files for the tests of gears."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx

from support import Run, parse_model, run


def write_table(path: Path, header: str, rows: Iterable[int | Sequence[float]]) -> Path:
    lines = [",".join(map(str, np.atleast_1d(np.array(row, dtype=object)))) for row in rows]
    path.write_text("\n".join([header, *lines]) + "\n")
    return path


def gears(traffic: Path, *flags: object, status: int = 0) -> Run:
    """Runs `gears TRAFFIC --json`."""
    return run("gears", traffic, "--json", *flags, status=status)


def flag_values(words: Sequence[str]) -> dict[str, str]:
    return dict(word.split("=", 1) for word in words if "=" in word)


def geared_shapes(words: Sequence[str]) -> list[dict[str, list[int]]]:
    """The input shapes in each gear, as ATC reads them from its flags."""
    flags = flag_values(words)
    entries = (entry.rsplit(":", 1) for entry in flags["--input_shape"].split(";"))
    inputs = {name: [int(d) for d in dims.split(",") if d] for name, dims in entries}
    count = sum(dims.count(-1) for dims in inputs.values())
    if "--dynamic_batch_size" in flags:
        lists = [[size] * count for size in flags["--dynamic_batch_size"].split(",")]
    elif "--dynamic_image_size" in flags:
        lists = [g.split(",") * (count // 2) for g in flags["--dynamic_image_size"].split(";")]
    else:
        lists = [gear.split(",") for gear in flags["--dynamic_dims"].split(";")]
    shapes = []
    for values in lists:
        assert len(values) == count
        left = map(int, values)
        shapes.append({n: [next(left) if d < 0 else d for d in dims] for n, dims in inputs.items()})
    return shapes


def encoder() -> onnx.ModelProto:
    """Attention over at most 64 positions, with a second input that shares `seq`."""
    return parse_model(
        """g (float[batch, seq, 4] x, float[batch, seq, 1] mask) => (float[?, ?, ?] y) {
          seq = Shape<start = 1, end = 2>(x)
          zero = Constant<value = int64[1] {0}>()
          positions = Slice(table, zero, seq)
          placed = Add(x, positions)
          masked = Mul(placed, mask)
          keys = Transpose<perm = [0, 2, 1]>(masked)
          scores = MatMul(masked, keys)
          y = MatMul(scores, masked)
        }""",
        weights={"table": np.ones((64, 4), np.float32)},
    )


def decoder() -> onnx.ModelProto:
    """A cache that grows, and a mask that must cover it and the new tokens."""
    return parse_model(
        """g (float[batch, seq, 4] x, float[batch, total, 4] mask, float[batch, past, 4] cache)
            => (float[?, ?, ?] y) {
          all = Concat<axis = 1>(cache, x)
          both = Concat<axis = 2>(all, mask)
          y = Relu(both)
        }"""
    )


DATA_DEPENDENT = "g (float[1, n] x) => (int64[?, ?] y) { y = NonZero(x) }"
