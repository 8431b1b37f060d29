"""Hands batches and samples to PyTorch, without a copy."""

from contextlib import nullcontext
from typing import Any

import torch

from ..._base.streams import LEGACY_DEFAULT, stream_handle
from ...errors import AssertedTypeError, AssertedValueError
from ...tensors._batch import TensorList
from ...tensors._sample import Tensor
from ...tensors._torch import Receiver, share, to_torch_type


def to_dense(receiver: Receiver, batch: TensorList[Any], count: int | None = None) -> Any:
    if batch._handle.is_text:
        return batch.as_strings()[:count]
    return receiver.dense(batch) if count is None else receiver.dense(batch)[:count]


def to_torch_coo(samples: list[torch.Tensor], count: int | None = None) -> torch.Tensor:
    """The first `count` samples as a sparse tensor that is just large enough for the batch."""
    device = samples[0].device
    shapes = torch.tensor([list(sample.shape) for sample in samples], dtype=torch.int64)
    extents = shapes.amax(dim=0).tolist()
    shapes = shapes[:count]
    volumes = shapes.prod(dim=1)
    total = int(volumes.sum())
    shapes, volumes = shapes.to(device), volumes.to(device)

    sample_of = torch.repeat_interleave(volumes, output_size=total)
    offset = torch.arange(total, device=device) - (volumes.cumsum(0) - volumes)[sample_of]
    coordinates = []
    for axis in reversed(range(samples[0].ndim)):
        extent = shapes[sample_of, axis]
        coordinates.append(offset % extent)
        offset = offset // extent
    return torch.sparse_coo_tensor(
        torch.stack([sample_of, *reversed(coordinates)]),
        torch.cat([sample.reshape(-1) for sample in samples])[:total],
        [len(shapes), *extents],
        check_invariants=False,
    )


def to_torch_tensor(dali_tensor: Tensor, copy: bool) -> torch.Tensor:
    """As a PyTorch tensor on the same device. It shares the memory, unless `copy` is set."""
    shared = share(dali_tensor._handle)
    return shared.clone() if copy else shared


def feed_ndarray(
    dali_tensor: Tensor | TensorList[Any], arr: torch.Tensor, cuda_stream: Any = None
) -> torch.Tensor:
    """Copies a tensor, or a batch of one shape, into `arr`, and returns that.

    The two must agree in shape and type. A copy on the GPU is queued on `cuda_stream`, or else on
    PyTorch's current stream.
    """
    source = dali_tensor.as_tensor() if isinstance(dali_tensor, TensorList) else dali_tensor
    if (dtype := to_torch_type.get(source.dtype)) != arr.dtype:
        raise AssertedTypeError(f"feed_ndarray: the data is {dtype}, but `arr` is {arr.dtype}")
    if source.shape() != list(arr.shape):
        raise AssertedValueError(
            f"feed_ndarray: the data has shape {source.shape()}, but `arr` has {list(arr.shape)}"
        )
    stream = None
    if cuda_stream is not None and (arr.is_cuda or source.device_id() is not None):
        device = arr.device if arr.is_cuda else source.device_id()
        handle = stream_handle(cuda_stream)
        stream = (
            torch.cuda.default_stream(device)
            if handle == LEGACY_DEFAULT
            else torch.cuda.ExternalStream(handle, device)
        )
    with torch.no_grad(), nullcontext() if stream is None else torch.cuda.stream(stream):
        return arr.copy_(share(source._handle))
