"""Threads for calls that give a future. They start on first use."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor

from . import _core


@functools.cache
def inference_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_core.num_threads(), "shapewright-infer")


@functools.cache
def waiting_threads() -> ThreadPoolExecutor:
    """Each only waits for a gear that the library is preparing."""
    return ThreadPoolExecutor(100, "shapewright-prepare")


# A forked child has none of the threads.
os.register_at_fork(after_in_child=inference_threads.cache_clear)
os.register_at_fork(after_in_child=waiting_threads.cache_clear)
