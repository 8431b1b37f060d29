"""Hands a tensor to PyTorch, without a copy."""

import torch
from torch.utils.dlpack import from_dlpack

from .. import _native
from .._base.streams import LEGACY_DEFAULT


def share(tensor: _native.Tensor) -> torch.Tensor:
    """The memory is reused once the result is gone and the current stream is done with it."""
    gpu_id = tensor.gpu_id
    # Prefetchers fetch on a side stream and compute on the default one, and `record_stream` tells
    # us nothing. Host memory may be pinned, and then `.cuda(non_blocking=True)` reads it late.
    tensor.used_on(LEGACY_DEFAULT)
    if gpu_id is not None:
        tensor.used_on(torch.cuda.current_stream(gpu_id).cuda_stream)
    return from_dlpack(tensor.to_dlpack(False, False))
