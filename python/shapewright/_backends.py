"""What runs a model for a Session."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

from . import _core
from ._errors import BackendError, wrong_type
from ._plan import Plan
from ._types import Path


class AclBackend:
    """Runs an .om file on an Ascend device. It has never run on one: see the manual.

    `library` is the path of libascendcl.so, and `capacity` limits the device memory for inputs and
    outputs.
    """

    def __init__(
        self,
        model: Path,
        *,
        device: int = 0,
        library: Path | None = None,
        capacity: float | str | None = None,
    ) -> None:
        options = {"device": device, "library": library, "capacity": capacity}
        self._native = _core.open_acl(model, options)


#: A callable takes {input name: array}, and gives the outputs as a list in order or as a dict.
Backend: TypeAlias = Callable[[dict[str, NDArray[Any]]], Any] | AclBackend


class Adapter:
    """Any backend, as the extension calls it."""

    def __init__(self, backend: Backend, plan: Plan, name: str) -> None:
        if not (callable(backend) or isinstance(backend, AclBackend)):
            raise wrong_type(backend, name, "a callable or an AclBackend")
        self._backend: Any = backend
        self._gears = plan.dims
        self._outputs = plan._plan.outputs()

    def handle(self) -> object:
        """Weak, as the collector cannot see through the extension: keep the adapter alive."""
        return (
            self._backend._native if isinstance(self._backend, AclBackend) else weakref.proxy(self)
        )

    def prepare(self, gear: int) -> None:
        if hasattr(self._backend, "prepare"):
            self._backend.prepare(dict(self._gears[gear]))

    def run(self, inputs: dict[str, NDArray[Any]]) -> list[Any]:
        given, names = self._backend(inputs), self._outputs
        if isinstance(given, Mapping):
            if set(given) != set(names):
                raise BackendError(f"the backend gave the outputs {list(given)}, not {names}")
            return [given[name] for name in names]
        outputs = list(given) if isinstance(given, list | tuple) else [given]
        if len(outputs) != len(names):
            raise BackendError(
                f"the backend gave {len(outputs)} outputs, but the model has {len(names)}: {names}"
            )
        return outputs


def adapt(plan: Plan, **backends: Backend | None) -> list[Adapter | None]:
    made = {
        id(each): Adapter(each, plan, name) for name, each in backends.items() if each is not None
    }
    return [made.get(id(each)) for each in backends.values()]


def handles(adapters: list[Adapter | None]) -> tuple[object, ...]:
    return tuple(adapter and adapter.handle() for adapter in adapters)
