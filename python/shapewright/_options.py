"""Keyword arguments that several calls share. Each is the command's flag of the same name."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypedDict

from ._registry import Registry
from ._traffic import TrafficSource
from ._types import Dims, Path


class SizeOptions(TypedDict, total=False):
    input_shape: str | Mapping[str, Sequence[int | str]] | None
    ranges: str | Mapping[str, tuple[int, int | None]] | None
    dims: Dims | None
    registry: Registry | None
    ops: Path | Sequence[Path] | None
    on_rule: Callable[[str, str, list[str], list[str]], object] | None


class TableOptions(TypedDict, total=False):
    encoding: str | None
    decimal_mark: Literal[".", ","] | None
    last_row: Literal["total", "data"] | None


class InspectOptions(SizeOptions, TableOptions, total=False):
    pass


class TrafficOptions(TableOptions, total=False):
    columns: str | Sequence[str] | Mapping[str, str] | None
    count: str | Literal[False] | None


class GearOptions(TrafficOptions, total=False):
    k: int | None
    multiple_of: int | Sequence[int] | None
    max_size: int | Sequence[int] | None
    cost: Literal["elements", "operations", "latency"] | None
    latencies: Path | None
    latency: str | None
    memory_budget: float | str | None
    later: TrafficSource | None
    dynamic_batch_size: str | None
    dynamic_image_size: str | None
    dynamic_dims: str | None


class ModelGearOptions(SizeOptions, GearOptions, total=False):
    pass


class PlanOptions(ModelGearOptions, total=False):
    traffic: TrafficSource | None
    pad: str | Sequence[str] | None
    fills: Mapping[str, float] | str | None
    soc: str | None
    precision_mode: str | None
    cann: Path | None


class SessionOptions(TypedDict, total=False):
    allow_inexact: bool
    output_formats: Mapping[str, str] | None
    raw_outputs: bool
    c0: int | None
    cache_size: int | None
    pool_capacity: float | str | None
    prepare_timeout: float | None


class SessionPlanOptions(SessionOptions, PlanOptions, total=False):
    pass


class ReplayOptions(SessionOptions, TrafficOptions, total=False):
    registry: Registry | None
    ops: Path | Sequence[Path] | None
    limit: int | None
    values: str | Mapping[str, tuple[int, int]] | None
    verify: bool
    tolerance: float | None
