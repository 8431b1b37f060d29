"""Cropping the centre."""

from typing import Any

from torchvision.transforms import v2

from .._arguments import Size, checked_size
from .._operator import Operator

__all__ = ["CenterCrop"]


class CenterCrop(Operator):
    """Crops the centre. An image that is too small is padded with zeros."""

    def __init__(self, size: Size, device: Any = "cpu") -> None:
        super().__init__(device, v2.CenterCrop(checked_size("size", size)))
