"""The results of the commands. The manual's page on each command explains its keys."""

from typing import Any

from ._program import ShapeProgram
from ._records import Record, Result
from ._types import Path


class TensorInfo(Record):
    """A dim is a number, a formula, or None if it is unknown; `reason` then says why."""

    name: str | None
    dtype: str | None
    shape: list[int | str | None] | None
    kind: str | None
    reason: str | None


class SymbolInfo(Record):
    """A size that varies: of an input, data-dependent, or defined by a formula."""

    name: str
    kind: str
    min: int | None
    max: int | None
    value: int | None
    node: str | None
    bound: int | str | None
    definition: int | str | None


class Constraint(Record):
    """What a node requires of the sizes, or what its formulas assume."""

    expr: str
    node: str
    kind: str


class LegalSizes(Record):
    """The requirements on one symbol, solved, or one relation between several."""

    symbols: list[str]
    text: str
    nodes: list[str]
    min: int | None
    max: int | None
    multiple_of: int | None


class Placement(Record):
    """Where one node is expected to run."""

    node: str
    op: str
    engine: str
    confidence: str
    cann_version: str
    kernel: str | None
    format: str | None
    reason: str


class OutputPadding(Record):
    """What padding does to one output."""

    verdict: str
    node: str | None
    reason: str
    borders: list[dict[str, int]]


class Buffer(Record):
    """A block of the arena that is live on [lower, upper)."""

    id: str
    lower: int
    upper: int
    size: int
    offset: int
    alignment: int | None
    dtype: str | None
    format: str | None
    tensors: list[str] | None
    below: list[int] | None


class _Sizes(Result):
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]
    symbols: list[SymbolInfo]
    constraints: list[Constraint]
    legal_sizes: list[LegalSizes]
    legal_sizes_complete: bool

    def compile(self) -> ShapeProgram:
        """All shapes and constraints as a program, for trying many sizes quickly."""
        outputs = [str(output.name) for output in self.outputs]
        return ShapeProgram(self._live().compile(), outputs)


class _Gears(Record):
    gears: list[list[int]]
    dims: list[dict[str, int]]
    columns: list[dict[str, str | None]]
    count_column: str | None
    latency_column: str | None
    unpadded: int
    k: int
    cost: str
    optimal: bool
    lower_bound: float | None
    total_padded: int
    total_useful: int
    padded_cost: float
    useful_cost: float
    waste: float
    requests: int
    distinct_shapes: int
    served: int
    unserved: int
    unserved_elements: int
    bands: list[dict[str, Any]]
    curve: list[dict[str, Any]]
    baselines: dict[str, dict[str, Any]]
    later: dict[str, Any] | None
    atc_flags: list[str]
    lite_config: str | None


class _Padding(Record):
    basis: str
    pad: list[str]
    fills: dict[str, float | str]
    outputs: dict[str, OutputPadding]
    assumptions: list[str]
    #: The assumptions that a Session checks on each request.
    checked: list[str]


class _Memory(Record):
    arena: int | None
    peak_live: int | None
    optimal: bool | None
    gap: float | None
    basis: str | None
    soc: str | None
    precision_mode: str | None
    dims: dict[str, int] | None
    example_symbols: list[str] | None
    any_size_arena: int | None
    weight_bytes: int | None
    peak_formula: str | None
    peak_candidates: list[dict[str, Any]] | None
    unsized: list[str] | None
    gears: list[dict[str, Any]] | None
    steps: list[dict[str, Any]] | None


class InferResult(_Sizes):
    """Every shape as a formula, and the legal sizes."""

    tensors: dict[str, TensorInfo]


class CheckResult(_Sizes, _Gears):
    """What ATC is expected to do with a model; modelled, not measured.

    The attributes of a GearResult are None without traffic.
    """

    gears: list[list[int]] | None  # type: ignore[assignment]
    dims: list[dict[str, int]] | None  # type: ignore[assignment]
    target: dict[str, Any]
    atc: list[str] | None
    placement: list[Placement]
    lite_command: list[str] | None
    checklist: list[dict[str, str]]
    smoke_test: dict[str, Any] | None
    gear_outputs: list[dict[str, Any]]
    acl_outputs: list[dict[str, Any]]
    conversions: list[dict[str, Any]]
    weight_conversions: list[dict[str, Any]]
    padding: _Padding | None
    memory: _Memory | None

    def to_html(self) -> str:
        """The self-contained page of `check --html`."""
        return self._live().html()

    def save_html(self, path: Path) -> None:
        """Writes that page, whole or not at all."""
        self._live().write_html(path)


class GearResult(Result, _Gears):
    """The best gears for some traffic."""


class PaddingResult(Result, _Padding):
    """Whether padding changes each output."""


class MemoryResult(Result, _Memory):
    """An arena layout. For a model it is an estimate of what ATC will allocate."""

    buffers: list[Buffer]


class TrafficReport(Result):
    """A description of a request log."""

    requests: int
    distinct_shapes: int
    hit_ratio: float
    useful: int
    wasted: int
    padding_ratio: float
    path_transitions: int
    count_column: str | None
    unique_paths: int
    thresholds: list[int]
    paths: dict[str, int]
    sizes: list[dict[str, Any]]
    commonest: list[dict[str, Any]]
    caches: list[dict[str, Any]]
    padding: dict[str, Any]
    latency: dict[str, Any] | None


class SessionStatistics(Result):
    """Requests by path, and the counts of a Session's plan cache and buffer pool."""

    exact: int
    padded: int
    dynamic: int
    failed: int
    conversions: list[str]
    cache: dict[str, int]
    pool: dict[str, int]


class ReplayResult(Result):
    """Times of pad-to-max, gears and fully dynamic, measured on the backends that were given."""

    basis: str
    requests: int
    refused: int
    columns: list[dict[str, str]]
    strategies: dict[str, dict[str, Any]]
    latencies: list[dict[str, Any]]
    verified_against: str | None
    differences: dict[str, dict[str, Any]]

    def __init__(self, answer: Any, trace: str, latency_table: str) -> None:
        super().__init__(answer)
        self._files = (trace, latency_table)

    def __reduce__(self) -> tuple[Any, ...]:
        kind, arguments = super().__reduce__()
        return kind, (*arguments, *self._files)

    def to_chrome_trace(self) -> str:
        """For chrome://tracing and Perfetto."""
        return self._files[0]

    def to_latency_table(self) -> str:
        """The CSV that `latencies=` takes."""
        return self._files[1]


class Rewrite(Record):
    """One change to the model."""

    rule: str
    node: str | None
    op: str | None
    exact: bool
    detail: str | None


class FixResult(Result):
    """What `fix` changed and what it could not, with `check` before and after."""

    files: list[str]
    rewrites: list[Rewrite]
    unfixed: list[dict[str, Any]]
    before: dict[str, Any]
    after: dict[str, Any] | None


class InspectResult(Result):
    """What a compiled model, a dump, a log or a profile says."""

    kind: str
    path: str
    name: str | None
    engine_basis: str
    build: dict[str, Any]
    inputs: list[dict[str, Any]]
    outputs: list[dict[str, Any]]
    gear_flag: str | None
    gears: list[list[int]]
    ops: list[dict[str, Any]]
    conversions: list[dict[str, Any]]
    messages: list[dict[str, Any]]
    engine_times: list[dict[str, Any]]
    output_comparison: list[dict[str, Any]]
    placement_score: dict[str, Any] | None
