"""Traffic, gears and arenas without a model."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Unpack

from . import _core
from ._options import GearOptions, TableOptions, TrafficOptions
from ._results import GearResult, MemoryResult, TrafficReport
from ._traffic import Traffic, TrafficSource
from ._types import Path, Progress


def read_traffic(
    source: TrafficSource, *, progress: Progress = None, **options: Unpack[TrafficOptions]
) -> Traffic:
    """Reads a log once, for several questions. `source` may also be {"seq": [12, 7, ...]}.

    columns: "height,width", a list of names, or {"seq": "ContextTokens"} to name the symbols.
    count: the column that says how many requests a row stands for, or False for none.
    encoding: the file's, such as "gbk" or "utf-16"; UTF-8 by default.
    decimal_mark, last_row: "." or ",", and "total" or "data", where the file leaves them in doubt.
    """
    return Traffic(_core.read_traffic(source, progress, options))


def describe_traffic(
    path: Path,
    *,
    boundaries: Iterable[int | Sequence[int]] | None = None,
    thresholds: tuple[int, int] | None = None,
    cache_size: int | Iterable[int] | None = None,
    batch_size: int | None = None,
    latency: str | None = None,
    progress: Progress = None,
    **options: Unpack[TrafficOptions],
) -> TrafficReport:
    """Describes a log, as the `traffic` command does: shapes, cache hits, padding and paths."""
    given = {
        "boundaries": boundaries,
        "thresholds": thresholds,
        "cache_size": cache_size,
        "batch_size": batch_size,
        "latency": latency,
    }
    return TrafficReport(_core.describe_traffic(path, progress, {**given, **options}))


def choose_gears(
    traffic: TrafficSource,
    *,
    soc: str | None = None,
    progress: Progress = None,
    **options: Unpack[GearOptions],
) -> GearResult:
    """The best gears for a log, a Traffic or {"seq": [12, 7, ...]}.

    columns, count, encoding, decimal_mark, last_row: as for `read_traffic`.
    k: the most gears, from 1 to 100; 8 by default.
    multiple_of, max_size: one number, or one for each column.
    cost: "elements", "operations" (it needs a model) or "latency".
    latencies: a file of measured times by size, to use as the cost.
    latency: its column of times, if it has several.
    memory_budget: bytes, or text such as "2GB", for a gear's arena. It needs a model.
    later: more traffic, to score the gears on.
    dynamic_batch_size, dynamic_image_size, dynamic_dims: your present ATC flag, to compare with.
    """
    return GearResult(_core.gears(None, traffic, progress, {"soc": soc, **options}))


def plan_memory(
    buffers: Path | Iterable[Mapping[str, str | int]],
    *,
    memory_budget: float | str | None = None,
    **options: Unpack[TableOptions],
) -> MemoryResult:
    """Lays buffers out in one arena. Each has id, lower, upper, size and perhaps alignment."""
    return MemoryResult(_core.plan_memory(buffers, {"memory_budget": memory_budget, **options}))
