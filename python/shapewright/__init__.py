"""Dynamic-shape ONNX models for Ascend NPUs, with no NPU and no CANN, and operators on the CPU."""

# First, so that the libstdc++ that a process gets is the one its environment chose for NumPy.
import numpy as _numpy  # noqa: F401

from . import _core
from ._backends import AclBackend
from ._core import (
    Condition,
    Expr,
    InferContext,
    broadcast_add,
    convert_format,
    crop,
    num_threads,
    pad,
    pdist,
    set_num_threads,
)
from ._diagnose import Diagnosis, Explanation, diagnose, explain, inspect, restore
from ._errors import (
    ArgumentTypeError,
    BackendError,
    Error,
    FileError,
    OutOfMemoryError,
    SizeOverflowError,
    TimeoutError,
    UsageError,
)
from ._model import Model, load
from ._op_test import OpCase, OpFinding, OpNewResult, OpTestResult, OpTimeline, op_new, op_test
from ._plan import Plan, load_plan
from ._planning import choose_gears, describe_traffic, plan_memory, read_traffic
from ._program import ShapeProgram, Violation
from ._records import Diagnostic, Result
from ._registry import Registry
from ._results import (
    Buffer,
    CheckResult,
    Constraint,
    FixResult,
    GearResult,
    InferResult,
    InspectResult,
    LegalSizes,
    MemoryResult,
    OutputPadding,
    PaddingResult,
    Placement,
    ReplayResult,
    Rewrite,
    SessionStatistics,
    SymbolInfo,
    TensorInfo,
    TrafficReport,
)
from ._session import Session, replay
from ._traffic import Traffic

__version__: str = _core.version

__all__ = [
    "AclBackend",
    "ArgumentTypeError",
    "BackendError",
    "Buffer",
    "CheckResult",
    "Condition",
    "Constraint",
    "Diagnosis",
    "Diagnostic",
    "Error",
    "Explanation",
    "Expr",
    "FileError",
    "FixResult",
    "GearResult",
    "InferContext",
    "InferResult",
    "InspectResult",
    "LegalSizes",
    "MemoryResult",
    "Model",
    "OpCase",
    "OpFinding",
    "OpNewResult",
    "OpTestResult",
    "OpTimeline",
    "OutOfMemoryError",
    "OutputPadding",
    "PaddingResult",
    "Placement",
    "Plan",
    "Registry",
    "ReplayResult",
    "Result",
    "Rewrite",
    "Session",
    "SessionStatistics",
    "ShapeProgram",
    "SizeOverflowError",
    "SymbolInfo",
    "TensorInfo",
    "TimeoutError",
    "Traffic",
    "TrafficReport",
    "UsageError",
    "Violation",
    "broadcast_add",
    "choose_gears",
    "convert_format",
    "crop",
    "describe_traffic",
    "diagnose",
    "explain",
    "inspect",
    "load",
    "load_plan",
    "num_threads",
    "op_new",
    "op_test",
    "pad",
    "pdist",
    "plan_memory",
    "read_traffic",
    "replay",
    "restore",
    "set_num_threads",
]
