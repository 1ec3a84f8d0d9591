"""The runtime."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import Any, Literal, Unpack

from numpy.typing import NDArray

from . import _core
from ._backends import Backend, adapt, handles
from ._background import waiting_threads
from ._errors import ArgumentTypeError, UsageError, wrong_type
from ._model import Model
from ._options import ReplayOptions, SessionOptions, SessionPlanOptions
from ._plan import Plan, load_plan
from ._results import ReplayResult, SessionStatistics
from ._types import Array, Dims, Path, Progress


class Session:
    """Takes requests of any legal size: it validates, routes, pads, runs, restores and crops.

    model: a Model, with `gears` or the other options of `model.plan`; or a Plan, or its path.
    backend: runs the gears. A callable may have a method `prepare(dims)`, which is called once for
        each gear before it runs. Without gears, the backend gets every request as it is.
    dynamic: runs the requests that no gear holds. True means `backend` itself.
    allow_inexact: accepts values that padding may change, but never other elements.
    output_formats: such as {"logits": "NC1HWC0"}, for outputs that come in a device format.
    raw_outputs: the outputs are buffers with dense data at their start, whatever their shape.
    c0: the block length of raw outputs that come without their storage dims. Float32 needs it.
    cache_size: the most shapes in the plan cache; 1024 by default.
    pool_capacity: the most bytes for padded inputs and outputs, those that you keep included.
    prepare_timeout: the seconds that a request waits for its gear to be prepared, before it goes
        to `dynamic` or raises TimeoutError.

    Several threads may use it at once, if the backend allows that.
    """

    def __init__(
        self,
        model: Model | Plan | Path,
        backend: Backend,
        gears: Iterable[Dims] | str | None = None,
        *,
        dynamic: Backend | bool | None = None,
        **options: Unpack[SessionPlanOptions],
    ) -> None:
        planning: dict[str, Any] = dict(options)
        own = {key: planning.pop(key, None) for key in SessionOptions.__annotations__}
        if isinstance(model, Model):
            self._plan = model.plan(gears, **planning)
        elif not isinstance(model, Plan | str | os.PathLike):
            raise wrong_type(model, "model", "a Model, a Plan or the path of one")
        elif gears is not None or planning:
            raise ArgumentTypeError(f"{next(iter(planning), 'gears')} is no option for a plan")
        else:
            self._plan = model if isinstance(model, Plan) else load_plan(model)
        self._adapters = adapt(self._plan, backend=backend, dynamic=_pick(dynamic, backend))
        self._session = _core.open_session(self._plan._plan, handles(self._adapters), own)

    @property
    def plan(self) -> Plan:
        """The gears and the padding verdicts."""
        return self._plan

    def run(
        self, inputs: Mapping[str, Array], formats: Mapping[str, str] | None = None
    ) -> dict[str, NDArray[Any]]:
        """The outputs at their true shapes. No later request overwrites them.

        `formats` may say that an image comes as "NHWC", for a model that takes NCHW.
        """
        return self._session.run(inputs, formats)

    def prepare(self, gear: int | Mapping[str, int] | None = None) -> Future[None]:
        """Starts to prepare a gear, by its index or sizes, or all of them, in the background."""
        gears: list[Any] = list(range(len(self._plan.dims))) if gear is None else [gear]
        if isinstance(gear, Mapping):
            gears = [k for k, dims in enumerate(self._plan.dims) if gear.items() <= dims.items()]
            if not gears:
                raise UsageError(f"no gear has {dict(gear)}")
        started = [self._session.prepare(index) for index in gears]
        return waiting_threads().submit(self._wait, started)

    def _wait(self, started: list[_core.Preparation]) -> None:
        for preparation in started:
            preparation.wait()

    def statistics(self) -> SessionStatistics:
        """Counts of requests by path, and those of the plan cache and the buffer pool."""
        return SessionStatistics(self._session.statistics())

    def trim(self) -> None:
        """Frees the pool's idle buffers."""
        self._session.trim()

    def __repr__(self) -> str:
        return f"<Session of {len(self._plan.dims)} gears>"


def _pick(choice: Backend | bool | None, backend: Backend) -> Backend | None:
    return (backend if choice else None) if isinstance(choice, bool) else choice


def replay(
    model: Model,
    plan: Plan,
    backend: Backend,
    traffic: Path | None = None,
    *,
    dynamic: Backend | bool | None = None,
    reference: Backend | Literal[False] | None = None,
    progress: Progress = None,
    **options: Unpack[ReplayOptions],
) -> ReplayResult:
    """Runs a file of requests through Sessions, and times pad-to-max, gears and fully dynamic.

    It takes a Session's options, those of `read_traffic`, and these:

    reference: runs any size, for the fully dynamic strategy. It is `dynamic` by default.
    verify, tolerance: compare the gears' results with the reference's, or else with pad-to-max.
    limit: only the first requests.
    values: such as {"input_ids": (0, 999)}, the whole numbers that fill an input.
    """
    if not isinstance(model, Model) or not isinstance(plan, Plan):
        raise ArgumentTypeError("replay takes a Model and then a Plan")
    other = _pick(dynamic, backend)
    compared = other if reference is None else _pick(reference, backend)
    adapters = adapt(plan, backend=backend, dynamic=other, reference=compared)
    given = {"traffic": traffic, **options}
    return ReplayResult(*_core.replay(model._model, plan._plan, handles(adapters), progress, given))
