"""Pdist over a Dask cluster, for outputs that outgrow one machine."""

import functools
import math
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import UsageError
from ._types import Array

try:
    import dask
    import dask.array
except ImportError as error:
    raise ImportError("shapewright.dask needs Dask: pip install 'shapewright[dask]'") from error

__all__ = ["pdist"]


# Tasks are sent to the workers by name, so they are plain functions.


def _statistics(x: Any, settings: Any, rows: Any) -> Any:
    return _core.pdist_statistics(x, settings, rows)


def _merge(parts: list[Any]) -> Any:
    return _core.pdist_merge(*parts)


def _part(x: Any, settings: Any, rows: Any, statistics: Any) -> Any:
    return _core.pdist_part(x, settings, rows, statistics)


def pdist(
    x: Array,
    p: float = 2.0,
    *,
    dtype: DTypeLike | None = None,
    normalization: Literal["softmax", "layer_norm"] | None = None,
    scale: float | None = None,
    epsilon: float | None = None,
    chunk_size: int = 1 << 25,
) -> dask.array.Array:
    """`shapewright.pdist` as a lazy Dask array.

    Every worker holds all of x, which may itself be a Dask array. A chunk holds whole rows of
    pairs: at most `chunk_size` distances, or else one row.
    """
    if isinstance(x, dask.array.Array):
        if any(math.isnan(size) for size in x.shape):
            raise UsageError("the shape of x is not known; call x.compute_chunk_sizes() first")
        # Checked as an array of its dtype and shape that takes no memory.
        sample = np.broadcast_to(np.zeros((), x.dtype), x.shape)
        source = x.rechunk(-1)
    else:
        sample = _core.pdist_input(x)
        source = dask.array.from_array(sample, chunks=-1)
    settings = (p, dtype, normalization, scale, epsilon)
    result_dtype, is_normalized, parts = _core.pdist_plan(sample, settings, chunk_size)

    whole = source.to_delayed().item()
    delayed = functools.partial(dask.delayed, pure=True)
    statistics = None
    if is_normalized:
        gathered = [delayed(_statistics)(whole, settings, rows) for rows, _ in parts]
        statistics = delayed(_merge)(gathered)
    chunks = [
        dask.array.from_delayed(
            delayed(_part)(whole, settings, rows, statistics), (size,), result_dtype
        )
        for rows, size in parts
    ]
    return dask.array.concatenate(chunks)
