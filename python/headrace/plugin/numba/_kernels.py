"""A user's `run_fn`, compiled for one device, and how it is applied to batches."""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from typing import Any

import numba
import numpy as np
from numba import cuda

from ... import _native
from ..._callbacks.function import TensorLists
from ...errors import Error
from ...tensors._batch import TensorList


def _python_function(function: Any) -> Any:
    return getattr(function, "py_func", function)  # it may be compiled already


@functools.lru_cache  # the debug mode defines its operators again for each batch
def compile_for_cpu(function: Callable[..., Any], *argument_types: Any) -> Any:
    return numba.njit([argument_types], nogil=True)(_python_function(function))


class Kernel(TensorLists):
    def allocate(self, size: int, dtype: Any, gpu_id: int | None) -> Any:
        return np.zeros(size, dtype)

    def run(self, batches: Sequence[TensorList[Any]]) -> None:
        """The outputs come first. The last batch is an input."""
        raise NotImplementedError


class BatchKernel(Kernel):
    def __init__(self, run_fn: Callable[..., Any], array_types: Sequence[Any]) -> None:
        self._run = compile_for_cpu(run_fn, *map(numba.types.ListType, array_types))
        self._types = array_types

    def run(self, batches: Sequence[TensorList[Any]]) -> None:
        lists = [numba.typed.List.empty_list(array_type) for array_type in self._types]
        for arrays, batch in zip(lists, batches, strict=True):
            for sample in batch:
                arrays.append(sample.__array__())
        self._run(*lists)


class SampleKernel(Kernel):
    """Compiled code needs no GIL, so threads share out the samples."""

    def __init__(self, run_fn: Callable[..., Any], array_types: Sequence[Any], num_threads: int):
        self._run = compile_for_cpu(run_fn, *array_types)
        self._num_threads = num_threads
        self._threads = ThreadPoolExecutor(num_threads, "headrace-numba")

    def run(self, batches: Sequence[TensorList[Any]]) -> None:
        arrays = [[sample.__array__() for sample in batch] for batch in batches]
        # Without a GIL, threads cannot share an iterator.
        waiting = deque(enumerate(zip(*arrays, strict=True)))
        failures: dict[int, Exception] = {}

        def work(_: int) -> None:
            with suppress(IndexError):  # none is left
                while True:
                    i, arguments = waiting.popleft()
                    try:
                        self._run(*arguments)
                    except Exception as error:
                        failures[i] = error

        list(self._threads.map(work, range(self._num_threads)))
        if failures:
            first = min(failures)
            sources = [batch[first].source_info() for batch in batches]
            sample = next(filter(None, sources), f"sample {first}")
            raise Error(f"`run_fn` raised {failures[first]!r} on {sample}")


_own_stream = functools.cache(_native.make_lasting_stream)


class CudaKernel(Kernel):
    def __init__(self, run_fn: Any, blocks: Sequence[int], threads_per_block: Sequence[int]):
        self._kernel = cuda.jit(_python_function(run_fn))
        self._grid = tuple(blocks), tuple(threads_per_block)

    def use_stream(self, gpu_id: int) -> tuple[int, AbstractContextManager[Any]]:
        return _own_stream(gpu_id), cuda.gpus[gpu_id]

    def allocate(self, size: int, dtype: Any, gpu_id: int | None) -> Any:
        if gpu_id is None:
            raise Error("a CUDA kernel cannot be moved to the CPU")
        return cuda.device_array(size, dtype, stream=cuda.external_stream(_own_stream(gpu_id)))

    def run(self, batches: Sequence[TensorList[Any]]) -> None:
        stream = cuda.external_stream(_own_stream(batches[-1].device_id()))
        launch = self._kernel[(*self._grid, stream)]
        for samples in zip(*batches, strict=True):
            launch(*(cuda.as_cuda_array(sample, sync=False) for sample in samples))
