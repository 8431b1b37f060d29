"""Conversions between Pillow's images and tensors."""

from typing import Any

from torchvision.transforms import v2

from .._operator import Operator

__all__ = ["PILToTensor", "ToPILImage", "ToPureTensor"]


class PILToTensor(Operator):
    """Turns a Pillow image into a tensor in CHW, without scaling it."""

    def __init__(self, device: Any = "cpu") -> None:
        super().__init__(device, v2.PILToTensor())


class ToPILImage(Operator):
    """Gives a Pillow image, or a list of them for a batch of several."""

    def __init__(self, device: Any = "cpu") -> None:
        super().__init__(device, v2.ToPILImage())


class ToPureTensor(Operator):
    """Gives a plain tensor in CHW. Unlike torchvision's, it also converts a Pillow image."""

    def __init__(self, device: Any = "cpu") -> None:
        super().__init__(device, v2.PILToTensor(), v2.ToPureTensor())
