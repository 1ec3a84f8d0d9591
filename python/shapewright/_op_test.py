"""Writing and testing Ascend C operators on the emulator."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import wrong_type
from ._records import Record, Result
from ._types import Path, Progress


class OpCase(Record):
    """One call of the operator. `status` is "passed", "failed", "refused" or "uncompared"."""

    op: str
    soc: str
    dtype: str
    inputs: dict[str, list[int]]
    attributes: dict[str, str]
    status: str | None
    printed: str | None


class OpFinding(Record):
    """Where `diagnostics[diagnostic]` was seen, and the commands that show it again."""

    diagnostic: int
    count: int
    example: OpCase
    rerun: list[str]
    gdb: list[str] | None


class OpTimeline(Record):
    """Modelled, never measured."""

    basis: str
    of: OpCase
    total_us: float
    scalar_us: float
    vector_us: float
    copy_in_us: float
    copy_out_us: float
    bubbles_us: float
    vector_utilization: float
    buffer_occupancy: float
    buffer_touched: float
    overlap: float
    imbalance: float
    buffer_bandwidth_use: float
    memory_bandwidth_use: float
    bytes_read: int
    bytes_written: int
    workspace_bytes: int
    core_us: list[float]
    guessed_calls: list[str]
    trace: str | None


class OpTestResult(Result):
    """How an operator fared on the emulator. The numbers count cases, and `compiled` files.

    `ok` says that no fault was found. Only the cases in `passed` are known to give right values.
    """

    passed: int
    failed: int
    uncompared: int
    refused: int
    skipped: int
    compared: int
    compiled: int
    findings: list[OpFinding]
    timeline: OpTimeline | None
    cases: list[OpCase]


class OpNewResult(Result):
    """The files of a new operator."""

    op: str
    folder: str
    files: list[str]


def _attribute_text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_attribute_text, value))}]"
    return str(value)


def _dtype_names(given: Any) -> list[str]:
    items = given if isinstance(given, list | tuple) else [given]
    try:
        return [x if isinstance(x, str) else np.dtype(x).name for x in items if x is not None]
    except TypeError:
        raise wrong_type(given, "dtype", "a dtype or a list of them") from None


def op_new(name: str, folder: Path | None = None) -> OpNewResult:
    """Writes a working Ascend C operator into `folder`, by default ./`name`, if that is new."""
    return OpNewResult(_core.op_new(name, folder))


def op_test(
    folder: Path,
    *,
    description: Path | None = None,
    soc: str | Sequence[str] | None = None,
    dtype: DTypeLike | Sequence[DTypeLike] | None = None,
    input_shape: str | Mapping[str, Sequence[int]] | None = None,
    dims: str | Mapping[str, int] | None = None,
    attributes: Mapping[str, object] | None = None,
    only: str | None = None,
    op: str | None = None,
    seed: int = 0,
    strict: bool = False,
    sanitize: bool = False,
    debug: bool = False,
    timing_only: bool = False,
    trace: Path | None = None,
    timeout: float | None = None,
    include_dirs: Sequence[Path] = (),
    defines: Sequence[str] = (),
    progress: Progress = None,
) -> OpTestResult:
    """Builds the Ascend C operator in `folder` for the emulator, and sweeps it.

    The arguments are the flags of `shapewright op test`. The operator and its reference run in
    other processes, and their faults are the result's diagnostics.
    """
    if not isinstance(attributes, Mapping | None):
        raise wrong_type(attributes, "attributes", "a dict")
    options = {
        "description": description,
        "soc": soc,
        "dtype": _dtype_names(dtype),
        "input_shape": input_shape,
        "dims": dims,
        "attributes": {name: _attribute_text(value) for name, value in (attributes or {}).items()},
        "only": only,
        "op": op,
        "seed": seed,
        "strict": strict,
        "sanitize": sanitize,
        "debug": debug,
        "timing_only": timing_only,
        "trace": trace,
        "timeout": timeout,
        "include_dirs": include_dirs,
        "defines": defines,
        "python": sys.executable or None,
    }
    return OpTestResult(_core.op_test(folder, progress, options))
