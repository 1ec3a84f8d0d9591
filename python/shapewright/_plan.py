"""What a Session needs to know of a model."""

import os
from typing import Any

from . import _core
from ._errors import wrong_type
from ._records import Result
from ._results import _Padding
from ._types import Path


class Plan(Result):
    """A model's shapes, gears and padding verdicts, from `model.plan` or `load_plan`."""

    fingerprint: str
    symbols: list[str]
    #: The gears.
    dims: list[dict[str, int]]
    atc_flags: list[str]
    #: None if nothing is padded.
    padding: _Padding | None
    #: None if no chip was named.
    soc: str | None
    precision_mode: str | None

    def __init__(self, plan: _core.Plan, answer: _core.Answer | None = None) -> None:
        super().__init__(answer or plan.answer())
        self._plan = plan

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Plan) and self.to_bytes() == other.to_bytes()

    def __reduce__(self) -> tuple[Any, ...]:
        return load_plan, (self.to_bytes(),)

    def save(self, path: Path) -> None:
        """Writes the file, whole or not at all."""
        self._plan.save(path)

    def to_bytes(self) -> bytes:
        """The contents of that file."""
        return self._plan.to_bytes()

    def check_model(self, path: Path) -> None:
        """Raises FileError unless the plan was made from a file with these contents."""
        self._plan.check_model(path)


def load_plan(source: Path | bytes) -> Plan:
    """Reads what `plan.save` or the `plan` command wrote. A damaged or newer one is a FileError."""
    if isinstance(source, bytes):
        return Plan(_core.plan_from_bytes(source))
    if not isinstance(source, str | os.PathLike):
        raise wrong_type(source, "load_plan", "a path or bytes")
    return Plan(_core.load_plan(source))
