"""Operators that need PyTorch."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

from ... import _native
from ..._callbacks.function import Arrays
from ..._callbacks.operators import PythonFunction, add_function

__all__ = ["torch_python_function"]


class _Tensors(Arrays):
    def __init__(self) -> None:
        self._streams: dict[int, Any] = {}

    def wrap(self, sample: _native.Tensor) -> Any:
        return from_dlpack(super().wrap(sample))

    def unwrap(self, result: Any) -> Any:
        return result.detach() if isinstance(result, torch.Tensor) else result

    def use_stream(self, gpu_id: int) -> tuple[int, AbstractContextManager[Any]]:
        if gpu_id not in self._streams:
            self._streams[gpu_id] = torch.cuda.Stream(gpu_id)
        return self._streams[gpu_id].cuda_stream, torch.cuda.stream(self._streams[gpu_id])


def torch_python_function(
    *inputs: Any, function: Callable[..., Any], batch_processing: bool = False, **kwargs: Any
) -> Any:
    """`fn.python_function` with PyTorch tensors. On the GPU it has a stream of its own."""
    return add_function(
        "plugin.pytorch.fn.torch_python_function",
        _Tensors(),
        inputs,
        function=function,
        batch_processing=batch_processing,
        **kwargs,
    )


class TorchPythonFunction(PythonFunction):
    """`torch_python_function` as a class."""

    _add = torch_python_function
