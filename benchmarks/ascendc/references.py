"""What the benchmark's operators compute, in float64."""

import numpy as np
from numpy.typing import NDArray


def pdist(x: NDArray[np.floating]) -> NDArray[np.float64]:
    first, second = np.triu_indices(len(x), 1)
    wide = x.astype(np.float64)
    return np.asarray(np.linalg.norm(wide[first] - wide[second], axis=1))


def normalize(x: NDArray[np.floating], normalization: str) -> NDArray[np.float64]:
    wide = x.astype(np.float64)
    if normalization == "softmax":
        weights = np.exp(wide - wide.max())
        return np.asarray(weights / weights.sum())
    return np.asarray((wide - wide.mean()) / np.sqrt(wide.var() + 1e-5))
