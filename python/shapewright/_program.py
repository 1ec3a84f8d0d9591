"""Shapes for new sizes."""

from collections.abc import Iterable
from typing import NamedTuple

from . import _core
from ._types import Dims


class Violation(NamedTuple):
    """A constraint that some sizes break. If it `is_assumption`, the model may still run."""

    node: str
    expr: str
    is_assumption: bool


class ShapeProgram:
    """A model's shapes and constraints, compiled by `result.compile()`."""

    def __init__(self, program: _core.ShapeProgram, outputs: list[str]) -> None:
        self._program = program
        self._outputs = outputs

    @property
    def symbols(self) -> list[str]:
        """The input symbols, then the data-dependent ones, which `dims` may leave out."""
        return self._program.symbols()

    def violation(self, dims: Dims) -> Violation | None:
        """The first constraint that these sizes break, or None if they are legal."""
        broken = self._program.violation(dims)
        return None if broken is None else Violation(*broken)

    def shapes(
        self, dims: Dims, tensors: Iterable[str] | None = None
    ) -> dict[str, tuple[int | None, ...] | None]:
        """The shapes of some tensors, by default the outputs. Illegal sizes raise UsageError."""
        return self._program.shapes(dims, self._outputs if tensors is None else tensors)

    def __repr__(self) -> str:
        return f"<ShapeProgram of {', '.join(self.symbols) or 'no symbols'}>"
