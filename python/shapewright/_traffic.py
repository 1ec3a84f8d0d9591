"""A log of requests."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from . import _core
from ._types import Path


class Traffic:
    """A log of requests reduced to its distinct shapes, from `read_traffic`."""

    def __init__(self, traffic: _core.Traffic) -> None:
        self._traffic = traffic

    @property
    def symbols(self) -> list[str]:
        """The name of each size."""
        return self._traffic.symbols()

    @property
    def requests(self) -> int:
        """How many there are."""
        return self._traffic.requests

    @property
    def shapes(self) -> dict[tuple[int, ...], int]:
        """The number of requests of each shape, in ascending order of the shapes."""
        return self._traffic.shapes()

    def __repr__(self) -> str:
        return f"<Traffic: {self.requests:,} requests of {', '.join(self.symbols)}>"


#: A file, what was read from one, or each symbol's sizes in the order of the requests.
TrafficSource: TypeAlias = Path | Traffic | Mapping[str, Iterable[int]]
