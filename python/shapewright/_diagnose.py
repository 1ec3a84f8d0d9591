"""What went wrong on the device."""

import logging
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._errors import UsageError, wrong_type
from ._model import Model
from ._options import InspectOptions, SizeOptions
from ._records import Result
from ._results import InspectResult
from ._types import Array, Path

Output: TypeAlias = Sequence[int] | NDArray[Any] | Mapping[str, Any]


class Diagnosis(Result):
    """Why outputs came back in another shape; inferred from what was given."""

    cause: str
    basis: str
    evidence: list[str]
    outputs: list[dict[str, Any]]


class Explanation(Result):
    """What a code means."""

    code: str
    source: str
    name: str | None
    meaning: str
    hint: str


def _as_array(data: Any) -> Any:
    return np.frombuffer(data, np.uint8) if isinstance(data, bytes | bytearray) else data


def _describe(output: Any) -> dict[str, Any]:
    if hasattr(output, "dtype") or isinstance(output, bytes | bytearray):
        output = {"data": output}
    if not isinstance(output, Mapping):
        return {"shape": output}
    data = output.get("data")
    own = {key: getattr(data, key, None) for key in ("shape", "dtype")}
    return {**own, **output, "data": _as_array(data)}


def _outputs(given: Any) -> list[dict[str, Any]]:
    is_many = isinstance(given, list | tuple) and not all(
        isinstance(x, numbers.Number) for x in given
    )
    return [_describe(output) for output in (given if is_many else [given])]


def diagnose(
    expected: Model | Output | Sequence[Output],
    got: Output | bytes | Sequence[Output | bytes],
    **sizes: Unpack[SizeOptions],
) -> Diagnosis:
    """From what was expected and what came back to the cause, the evidence and the conversion.

    Each is one output or a list. An output is a shape, an array, or a dict with some of shape,
    dtype, name and data, and for what came back also format and bytes.
    With arrays on both sides, the data settles what the shapes cannot. `expected` may be a Model,
    with `dims`.
    """
    if isinstance(expected, Model):
        return Diagnosis(_core.diagnose(expected._model, [], _outputs(got), sizes))
    return Diagnosis(_core.diagnose(None, _outputs(expected), _outputs(got), sizes))


def restore(
    data: Array | bytes,
    format: str | int,
    shape: Sequence[int],
    *,
    dtype: DTypeLike | None = None,
    c0: int | None = None,
    crop: Sequence[int] | None = None,
) -> NDArray[Any]:
    """The tensor at the start of a device's buffer. `shape` is logical, at the gear that ran.

    Bytes need a `dtype`. `crop` is the true shape, if the input was padded up to the gear.
    """
    if dtype is None and isinstance(data, bytes | bytearray):
        raise UsageError("raw bytes need a dtype")
    options = {"format": format, "shape": shape, "dtype": dtype, "c0": c0, "crop": crop}
    array, notes = _core.restore(_as_array(data), options)
    for note in notes:
        logging.getLogger("shapewright").warning(note)
    return array


def inspect(
    path: Path,
    model: Model | None = None,
    *,
    soc: str | None = None,
    precision_mode: str | None = None,
    cann: Path | None = None,
    **options: Unpack[InspectOptions],
) -> InspectResult:
    """Reads an .om or .air file, a graph dump or a folder of them, an ATC log or a profile.

    With the source `model`, findings are traced to its nodes and compared with it.
    """
    if not isinstance(model, Model | None):
        raise wrong_type(model, "model", "what load() returned")
    target = {"soc": soc, "precision_mode": precision_mode, "cann": cann}
    source = None if model is None else model._model
    return InspectResult(_core.inspect(path, source, {**target, **options}))


def explain(code: str | int) -> Explanation:
    """What one of ATC's, ACL's or shapewright's codes means, and what to do next."""
    return Explanation(_core.explain(str(code)))
