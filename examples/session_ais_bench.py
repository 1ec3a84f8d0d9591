"""A Session over ais_bench, Ascend's Python front end to ACL. It has not been run on an NPU."""

import threading
from typing import Any

from ais_bench.infer.interface import InferSession
from numpy.typing import NDArray

import shapewright as sw

MODES = {
    "--dynamic_batch_size": "dymbatch",
    "--dynamic_image_size": "dymhw",
    "--dynamic_dims": "dymdims",
}


def open_session(plan: sw.Plan, om: str, device: int = 0) -> sw.Session:
    """`om` is what atc built with `plan.atc_flags`."""
    flags = [flag.partition("=")[0] for flag in plan.atc_flags]
    mode = next((MODES[flag] for flag in flags if flag in MODES), "static")
    model = InferSession(device, om)
    # Setting the gear and running must not be split by another thread.
    lock = threading.Lock()

    def backend(inputs: dict[str, NDArray[Any]]) -> Any:
        with lock:
            return model.infer(list(inputs.values()), mode=mode)

    # Outputs may come with the largest gear's dims.
    return sw.Session(plan, backend, raw_outputs=True)
