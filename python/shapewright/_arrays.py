"""The slow ways into the operators: lists, array-likes and the spellings of a dtype."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError, wrong_type


def to_array(value: Any, name: str, plain: np.dtype[Any] | None) -> NDArray[Any]:
    """Numbers and lists, which have no dtype of their own, become `plain`."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise UsageError(f"{name} is not an array: {error}") from error
    if array.dtype.kind in "OSU":
        raise wrong_type(value, name, "an array of numbers")
    if plain is None or not isinstance(value, int | float | list | tuple | range):
        return array
    if array.dtype.kind == "c":
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(plain)
    if plain.kind in "iub" and not np.array_equal(converted, array):
        raise UsageError(f"{name} has numbers that {plain} cannot hold")
    return converted


def dtype_name(value: Any, name: str) -> str:
    if isinstance(value, str):
        return value.lower()
    if type(value).__module__ == "torch":
        return str(value).removeprefix("torch.")
    if not isinstance(value, type | np.dtype):
        raise wrong_type(value, name, "a dtype")
    return str(np.dtype(value).name)
