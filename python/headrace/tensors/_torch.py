"""Hands samples and batches to PyTorch, without a copy."""

import functools
import math
import weakref
from contextlib import nullcontext
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

from .. import _native
from .._base.enums import TYPE_BY_NAME, DALIDataType
from .._base.forks import freeze_in_children
from .._base.streams import LEGACY_DEFAULT
from ._batch import TensorList

Borrower = _native.Pipeline | _native.EagerPipeline

# The wider unsigned types came with PyTorch 2.3.
to_torch_type = {
    dtype: getattr(torch, name) for name, dtype in TYPE_BY_NAME.items() if hasattr(torch, name)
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
def _streams(gpu_id: int) -> tuple[Any, Any]:
    """An idle stream and the default one.

    What PyTorch allocates for an idle stream is free at once. Its own streams may be shared.
    """
    freeze_in_children()  # PyTorch aborts a child that frees a block with a recorded stream
    idle = torch.cuda.ExternalStream(_native.make_lasting_stream(gpu_id), gpu_id)
    return idle, torch.cuda.default_stream(gpu_id)


def _allocate(size: int, gpu_id: int, current: Any) -> torch.Tensor:
    # `torch.cuda.stream` is several times slower. Setting a stream also sets its device.
    with nullcontext() if torch.cuda.current_device() == gpu_id else torch.cuda.device(gpu_id):
        try:
            torch.cuda.set_stream(_streams(gpu_id)[0])
            return torch.empty(size, dtype=torch.uint8, device=gpu_id)
        finally:
            torch.cuda.set_stream(current)


class Receiver:
    """Turns one pipeline's outputs into tensors.

    `record_stream` protects only memory of PyTorch's allocator. So for each GPU batch that it gets,
    this lends the pipeline a block to write a later one into. A batch that is in no such block, as
    the first few are, is copied.
    """

    def __init__(self, pipeline: Borrower | None) -> None:
        self._pipeline = pipeline
        self._lent: weakref.WeakValueDictionary[int, torch.Tensor] = weakref.WeakValueDictionary()

    def dense(self, batch: TensorList[Any]) -> torch.Tensor:
        """Samples of one shape as one tensor, whose first axis counts them."""
        whole = batch.as_tensor()._handle
        gpu_id = whole.gpu_id
        return share(whole) if gpu_id is None else self._take(batch, whole, gpu_id, spare=0)

    def ragged(self, batch: TensorList[Any]) -> list[torch.Tensor]:
        gpu_id, shapes = batch._handle.gpu_id, batch._handle.shapes
        if gpu_id is None or not shapes:
            return [share(sample._handle) for sample in batch]
        flat = self._take(batch, batch._handle.flattened(), gpu_id, spare=0.25)
        samples, start = [], 0
        for shape in shapes:
            samples.append(flat[start : start + math.prod(shape)].view(shape))
            start += math.prod(shape)
        return samples

    def _take(
        self, batch: TensorList[Any], whole: _native.Tensor, gpu_id: int, spare: float
    ) -> torch.Tensor:
        """`whole` is all of the batch, and `spare` the share by which the next may be larger."""
        shape, dtype = whole.shape, to_torch_type[DALIDataType(whole.dtype)]
        size = math.prod(shape) * dtype.itemsize
        if size == 0:
            return torch.empty(shape, dtype=dtype, device=gpu_id)
        current, (idle, default) = torch.cuda.current_stream(gpu_id), _streams(gpu_id)
        block = self._lent.pop(whole.address, None)
        if block is None:
            block = _allocate(size, gpu_id, current)
            batch._handle.copy_to(block.data_ptr(), True, idle.cuda_stream, True)
        if self._pipeline is not None:
            self._lend(self._pipeline, _allocate(size + int(size * spare), gpu_id, current))

        # The block is not from the stream that will use it. Prefetchers fetch on a side stream, and
        # some compute on the default one without telling PyTorch.
        block.record_stream(current)
        if current.cuda_stream != LEGACY_DEFAULT:
            block.record_stream(default)
        return torch.empty(0, dtype=dtype, device=gpu_id).set_(block.untyped_storage(), 0, shape)

    def _lend(self, pipeline: Borrower, block: torch.Tensor) -> None:
        address, uint8 = block.data_ptr(), DALIDataType.UINT8
        self._lent[address] = block
        pipeline.lend(_native.from_gpu_pointer(address, block.shape, None, uint8, block, None, 0))
