"""Small models for the runtime's tests."""

import numpy as np
import onnxruntime

from support import parse_model


def echo():
    """The model of tests/data/echo.plan."""
    return parse_model(
        """echo (float[n, 3, h, w] x, int64[n, w] ids) => (y, z, sum) {
            y = Add(x, x)
            z = Add(ids, ids)
            sum = ReduceSum<keepdims = 0>(x, axes)
        }""",
        weights={"axes": np.array([2, 3])},
    )


def attention():
    """Masked self-attention, whose mask may also be one position that is broadcast."""
    random = np.random.default_rng(0)
    model = parse_model(
        """attention (int64[batch, seq] ids, int64[batch, mask_len] mask) => (hidden) {
            x = Gather(table, ids)
            keys = Transpose<perm = [0, 2, 1]>(x)
            scores = MatMul(x, keys)
            is_kept = Cast<to = 9>(mask)
            rows = Unsqueeze(is_kept, one)
            masked = Where(rows, scores, lowest)
            weights = Softmax(masked)
            hidden = MatMul(weights, x)
        }""",
        weights={
            "table": random.standard_normal((50, 8), np.float32),
            "one": np.array([1]),
            "lowest": np.float32(-1e9),
        },
    )
    return model


def pooled():
    """Padding the batch is exact, and padding the length leaks into the mean."""
    model = parse_model(
        "pooled (float[n, t] x) => (mean) { mean = ReduceMean<axes = [1], keepdims = 0>(x) }"
    )
    model.graph.node[0].name = "pool"
    return model


def on_cpu(model):
    """A backend that runs any size."""
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda inputs: session.run(None, inputs)
