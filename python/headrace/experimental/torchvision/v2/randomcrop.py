"""Random crops."""

from typing import Any

from torchvision.transforms import v2

from .._arguments import InterpolationMode, Size, checked_interpolation, checked_size
from .._operator import Operator

__all__ = ["RandomCrop", "RandomResizedCrop"]


class RandomCrop(Operator):
    """Crops at a random place, after any padding."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill: Any = 0,
        padding_mode: str = "constant",
        device: Any = "cpu",
    ) -> None:
        size = checked_size("size", size)
        super().__init__(device, v2.RandomCrop(size, padding, pad_if_needed, fill, padding_mode))


class RandomResizedCrop(Operator):
    """Crops a window of random area and proportions, and resizes it."""

    def __init__(
        self,
        size: Size,
        scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (3 / 4, 4 / 3),
        interpolation: InterpolationMode | int = InterpolationMode.BILINEAR,
        antialias: bool | None = True,
        device: Any = "cpu",
    ) -> None:
        size, mode = checked_size("size", size), checked_interpolation(interpolation)
        super().__init__(device, v2.RandomResizedCrop(size, scale, ratio, mode, antialias))
