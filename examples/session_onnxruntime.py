"""Feeds any batch size to ONNX Runtime through two gears, as an NPU would need it."""

from pathlib import Path

import numpy as np
import onnxruntime

import shapewright as sw

MODEL = Path(__file__).with_name("tiny_detector.onnx")


def main() -> None:
    runtime = onnxruntime.InferenceSession(MODEL)
    session = sw.Session(
        sw.load(MODEL),
        lambda inputs: runtime.run(None, inputs),
        gears=[{"batch": 2}, {"batch": 4}],
        dims={"height": 64, "width": 64},
        dynamic=True,
    )
    for batch in (2, 3, 5):
        outputs = session.run({"image": np.zeros((batch, 3, 64, 64), np.float32)})
        print({name: array.shape for name, array in outputs.items()})
    print(session.statistics())


if __name__ == "__main__":
    main()
