"""Hands samples and batches to PyTorch, without a copy."""

import functools
import math
import weakref
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

from .. import _native
from .._base.enums import DALIDataType
from .._base.streams import LEGACY_DEFAULT
from ._batch import TensorList

to_torch_type = {
    dtype: getattr(torch, name)
    for dtype, name in {
        DALIDataType.BOOL: "bool",
        DALIDataType.UINT8: "uint8",
        DALIDataType.UINT16: "uint16",
        DALIDataType.UINT32: "uint32",
        DALIDataType.UINT64: "uint64",
        DALIDataType.INT8: "int8",
        DALIDataType.INT16: "int16",
        DALIDataType.INT32: "int32",
        DALIDataType.INT64: "int64",
        DALIDataType.FLOAT16: "float16",
        DALIDataType.FLOAT: "float32",
        DALIDataType.FLOAT64: "float64",
    }.items()
    if hasattr(torch, name)  # the wider unsigned types came with PyTorch 2.3
}


def share(tensor: _native.Tensor) -> torch.Tensor:
    """The memory is reused once the result is gone and the current stream is done with it."""
    gpu_id = tensor.gpu_id
    # Prefetchers fetch on a side stream and compute on the default one, and `record_stream` tells
    # us nothing. Host memory may be pinned, and then `.cuda(non_blocking=True)` reads it late.
    tensor.used_on(LEGACY_DEFAULT)
    if gpu_id is not None:
        tensor.used_on(torch.cuda.current_stream(gpu_id).cuda_stream)
    return from_dlpack(tensor.to_dlpack(False, False))


@functools.cache
def _idle_stream(gpu_id: int) -> Any:
    """What PyTorch allocates for this stream is free at once. Its own streams may be shared."""
    return torch.cuda.ExternalStream(_native.make_lasting_stream(gpu_id), gpu_id)


def _allocate(size: int, gpu_id: int) -> torch.Tensor:
    with torch.cuda.stream(_idle_stream(gpu_id)):
        return torch.empty(size, dtype=torch.uint8, device=gpu_id)


class Receiver:
    """Turns one pipeline's outputs into tensors.

    `record_stream` protects only memory of PyTorch's allocator. So for each GPU batch that it gets,
    this lends the pipeline a block to write a later one into. A batch that is in no such block, as
    the first few are, is copied.
    """

    def __init__(self, pipeline: _native.Pipeline | None) -> None:
        self._pipeline = pipeline
        self._lent: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()

    def dense(self, batch: TensorList[Any]) -> torch.Tensor:
        """Samples of one shape as one tensor, whose first axis counts them."""
        whole = batch.as_tensor()._handle
        if whole.gpu_id is None:
            return share(whole)
        return self._flat(batch, whole.gpu_id, spare=0).view(whole.shape)

    def ragged(self, batch: TensorList[Any]) -> list[torch.Tensor]:
        gpu_id, shapes = batch._handle.gpu_id, batch._handle.shapes
        if gpu_id is None or not shapes:
            return [share(sample._handle) for sample in batch]
        flat, samples, start = self._flat(batch, gpu_id, spare=0.25), [], 0
        for shape in shapes:
            samples.append(flat[start : start + math.prod(shape)].view(shape))
            start += math.prod(shape)
        return samples

    def _flat(self, batch: TensorList[Any], gpu_id: int, spare: float) -> torch.Tensor:
        """`spare` is the share by which the next batch may be larger."""
        source, dtype = batch._handle.flattened(), to_torch_type[batch.dtype]
        flat = torch.empty(0, dtype=dtype, device=gpu_id)
        size = source.shape[0] * flat.element_size()
        if size == 0:
            return flat
        block = self._lent.pop(source.address, None)
        if block is None:
            block = _allocate(size, gpu_id)
            batch._handle.copy_to(block.data_ptr(), True, _idle_stream(gpu_id).cuda_stream, True)
        self._lend(size + int(size * spare), gpu_id)

        # The block is not from the stream that will use it. Prefetchers fetch on a side stream, and
        # some compute on the default one without telling PyTorch.
        block.record_stream(torch.cuda.current_stream(gpu_id))
        block.record_stream(torch.cuda.default_stream(gpu_id))
        return flat.set_(block.untyped_storage(), 0, source.shape)

    def _lend(self, size: int, gpu_id: int) -> None:
        if self._pipeline is None:
            return
        block = _allocate(size, gpu_id)
        address, stream = block.data_ptr(), _idle_stream(gpu_id).cuda_stream
        self._lent[address] = block
        self._pipeline.lend(
            _native.from_gpu_pointer(address, [size], None, DALIDataType.UINT8, block, None, stream)
        )
