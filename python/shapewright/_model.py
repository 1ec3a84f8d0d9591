"""Models, and the questions that can be asked of one."""

import json
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Protocol, Unpack

from . import _core
from ._background import inference_threads
from ._errors import wrong_type
from ._options import ModelGearOptions, PlanOptions, SizeOptions
from ._plan import Plan
from ._records import Diagnostic
from ._results import CheckResult, FixResult, GearResult, InferResult, MemoryResult, PaddingResult
from ._traffic import TrafficSource
from ._types import Dims, Path, Progress


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


class Model:
    """An ONNX or MindIR model, from `load`. It is read-only, so threads may share it.

    Every method takes these options:

    input_shape: "x:n,3,h,w" as for ATC, or {"x": ["n", 3, "h", "w"]}.
    ranges: {"past": (0, None)} or "past=0..". A symbol ranges from 1 up by default.
    dims: {"batch": 1} or "batch=1", for concrete sizes.
    registry: a Registry with your own operators.
    ops: an Ascend C operator's folder, or a list of them, for its InferShape.
    on_rule: called with (node, op, inputs, outputs) after every shape rule.

    A fault in the model is a diagnostic in the result, and raises nothing.
    """

    def __init__(self, model: _core.Model, name: str) -> None:
        self._model = model
        self._name = name

    def __repr__(self) -> str:
        return f"<Model {self._name}>"

    def infer(self, **options: Unpack[SizeOptions]) -> InferResult:
        """Every shape as a formula, and the legal sizes."""
        return InferResult(self._model.infer(options))

    def infer_async(self, **options: Unpack[SizeOptions]) -> Future[InferResult]:
        """`infer` in the background, for many models or sizes at once."""
        # The caller may go on to change a dict for the next call.
        given: Any = {k: dict(v) if isinstance(v, Mapping) else v for k, v in options.items()}
        return inference_threads().submit(self.infer, **given)

    def check(
        self,
        soc: str,
        *,
        precision_mode: str | None = None,
        cann: Path | None = None,
        traffic: TrafficSource | None = None,
        fills: Mapping[str, float] | str | None = None,
        progress: Progress = None,
        **options: Unpack[ModelGearOptions],
    ) -> CheckResult:
        """The shapes, and what ATC is expected to do on a chip such as "Ascend310P3".

        With `traffic` it chooses gears, under the options of `choose_gears`, and checks them.
        """
        target = {"soc": soc, "precision_mode": precision_mode, "cann": cann, "fills": fills}
        return CheckResult(self._model.check(traffic, progress, {**target, **options}), options)

    def gears(
        self,
        traffic: TrafficSource,
        *,
        soc: str | None = None,
        progress: Progress = None,
        **options: Unpack[ModelGearOptions],
    ) -> GearResult:
        """`choose_gears` among the sizes at which the model runs, by its operation count."""
        return GearResult(_core.gears(self._model, traffic, progress, {"soc": soc, **options}))

    def padding(
        self,
        pad: str | Iterable[str] | Mapping[str, int | None],
        *,
        fills: Mapping[str, float] | str | None = None,
        **options: Unpack[SizeOptions],
    ) -> PaddingResult:
        """Whether padding these symbols changes each output. A dict gives their padded sizes.

        An input is padded with 0, unless `fills` names it.
        """
        return PaddingResult(self._model.padding(pad, {"fills": fills, **options}))

    def memory(
        self,
        *,
        gears: Iterable[Dims] | str | None = None,
        memory_budget: float | str | None = None,
        soc: str | None = None,
        precision_mode: str | None = None,
        cann: Path | None = None,
        **options: Unpack[SizeOptions],
    ) -> MemoryResult:
        """An estimate of what ATC will allocate: the peak as a formula, and an arena layout."""
        target = {"soc": soc, "precision_mode": precision_mode, "cann": cann}
        given = {"gears": gears, "memory_budget": memory_budget, **target, **options}
        return MemoryResult(self._model.memory(given))

    def plan(
        self,
        gears: Iterable[Dims] | str | None = None,
        *,
        progress: Progress = None,
        **options: Unpack[PlanOptions],
    ) -> Plan:
        """What a Session needs, for a list of gears or for those chosen from `traffic`.

        pad: the symbols that may be padded; by default, those that differ between the gears and
            any other that is safe.
        fills: what an input is padded with, where that is not 0.
        soc: the chip, which the plan records. Gears that ATC refuses are then an error, and
            otherwise only leave the plan without `atc_flags`.

        A fault in the model or an illegal gear raises UsageError.
        """
        traffic = options.pop("traffic", None)
        return Plan(*_core.make_plan(self._model, traffic, progress, {"gears": gears, **options}))

    def fix(
        self,
        path: Path,
        soc: str,
        *,
        avoid: str | Iterable[str] | None = None,
        cut_at: str | Iterable[str] | None = None,
        float64_to_float32: bool = False,
        precision_mode: str | None = None,
        cann: Path | None = None,
        **options: Unpack[SizeOptions],
    ) -> FixResult:
        """Writes a new model that ATC should accept and keep on the AI Core.

        avoid: operators to replace although ATC takes them, such as "Resize:linear".
        cut_at: tensors at which the new model ends.
        float64_to_float32: the one rewrite that is not exact.
        """
        target = {"soc": soc, "precision_mode": precision_mode, "cann": cann}
        own = {"avoid": avoid, "cut_at": cut_at, "float64_to_float32": float64_to_float32}
        return FixResult(_core.fix(self._model, path, {**target, **own, **options}))

    def save(self, path: Path, result: InferResult | CheckResult) -> list[Diagnostic]:
        """Writes the model with the shapes in `result`, and gives warnings about the new file."""
        if not isinstance(result, InferResult | CheckResult):
            raise wrong_type(result, "result", "what infer() returned")
        warnings = self._model.save(path, result._live())
        return [Diagnostic(json.loads(warning)["diagnostics"][0]) for warning in warnings]


def load(source: Path | bytes | bytearray | memoryview | ModelProto) -> Model:
    """Reads an ONNX or MindIR model from a path, from bytes or from an `onnx.ModelProto`.

    A file is mapped, and must not change while the model or a result of it lives. Its bulk weights
    are never read.
    """
    if isinstance(source, str | os.PathLike):
        return Model(_core.load(source), repr(os.fspath(source)))
    if hasattr(source, "SerializeToString"):
        source = source.SerializeToString()
    if not isinstance(source, bytes | bytearray | memoryview):
        raise wrong_type(source, "load", "a path, bytes or an onnx.ModelProto")
    data = bytes(source)
    return Model(_core.from_bytes(data), f"of {len(data):,} bytes")
