"""Normalises a whole vector, in float64."""

import numpy as np
from numpy.typing import NDArray


def reference(x: NDArray[np.float32], normalization: str) -> NDArray[np.float64]:
    wide = x.astype(np.float64)
    if normalization == "softmax":
        weights = np.exp(wide - wide.max())
        return np.asarray(weights / weights.sum())
    return np.asarray((wide - wide.mean()) / np.sqrt(wide.var() + 1e-5))
