"""Where results go."""

from typing import Any

import torch

from ..errors import CudaError


def resolve_device(device: Any) -> torch.device | None:
    """A plain "cuda" becomes the GPU that is current now."""
    found = None if device is None else torch.device(device)
    if found is None or found.type != "cuda":
        return found
    if not torch.cuda.is_available():
        raise CudaError(f"`device` is {device!r}, but PyTorch finds no GPU")
    return torch.device("cuda", torch.cuda.current_device()) if found.index is None else found
