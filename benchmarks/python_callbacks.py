"""Samples a second through a parallel external source and through `python_function`.

Written for DALI. Compare `python python_callbacks.py` with `headrace run python_callbacks.py`.
The callbacks do no work of their own, so this is the cost of carrying their data.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from nvidia.dali import fn, pipeline_def

BATCH_SIZE = 128
SAMPLE = np.zeros(110_000, np.uint8)  # the size of an average ImageNet file


def from_workers() -> Any:
    data, label = fn.external_source(
        lambda info: (SAMPLE, np.array(info.idx_in_epoch)), 2, batch=False, parallel=True
    )
    return fn.slice(data, start=[0], shape=[16], axes=[0]), label


def through_function() -> Any:
    batch = [SAMPLE] * BATCH_SIZE
    return fn.python_function(fn.external_source(lambda: batch, no_copy=True), function=lambda x: x)


def rate(graph: Callable[[], Any]) -> float:
    pipe = pipeline_def(graph)(batch_size=BATCH_SIZE, num_threads=1, py_num_workers=2)
    rates = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(30):
            pipe.run()
        rates.append(30 * BATCH_SIZE / (time.perf_counter() - start))
    return float(np.median(rates[1:]))


if __name__ == "__main__":
    for graph in from_workers, through_function:
        print(f"{graph.__name__:20}{rate(graph):10.0f} samples/s")
