"""What MyOperator should compute. `shapewright op test` compares the kernel's output with it."""

import numpy as np


def reference(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Gets the inputs in order, and any attribute that it has a parameter for."""
    return np.asarray(x + y)
