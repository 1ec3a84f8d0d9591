"""What arguments may be."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...


Array: TypeAlias = ArrayLike | SupportsDLPack
Path: TypeAlias = str | os.PathLike[str]
#: {"batch": 1}, or "batch=1".
Dims: TypeAlias = Mapping[str, int] | str
#: True for a bar, False for none, or a function of (stage, done, total).
Progress: TypeAlias = bool | Callable[[str, int, int], object] | None
