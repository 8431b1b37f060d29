"""Hands Headrace's tensors to PyTorch."""

from ...tensors._torch import to_torch_type
from ._tensors import feed_ndarray, to_torch_tensor

__all__ = ["feed_ndarray", "to_torch_tensor", "to_torch_type"]
