"""How the benchmarks of GPU pipelines take their rate and their memory."""

import ctypes
import time
from typing import NamedTuple

from headrace import Pipeline


class Rate(NamedTuple):
    batches_per_second: float
    busy_cores: float


def run_for(pipe: Pipeline, seconds: float, at_least: int = 1) -> Rate:
    """A batch is complete on the GPU when `run` returns it."""
    batches, start, cpu_start = 0, time.perf_counter(), time.process_time()
    while batches < at_least or time.perf_counter() - start < seconds:
        pipe.run()
        batches += 1
    elapsed = time.perf_counter() - start
    return Rate(batches / elapsed, (time.process_time() - cpu_start) / elapsed)


def gpu_bytes_in_use() -> int | None:
    """With CUDA's context. None if there is no driver, as with an emulated GPU."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    context, free, total = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    failed = (
        cuda.cuInit(0)
        or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        or cuda.cuCtxSetCurrent(context)
        or cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    )
    return None if failed else total.value - free.value
