"""Resizing."""

from typing import Any

import numpy as np
from torchvision.transforms import v2

from ....errors import BadValueError
from .._arguments import InterpolationMode, Size, checked_interpolation, checked_size
from .._operator import Operator

__all__ = ["Resize"]


class Resize(Operator):
    """Resizes to (height, width) or, with one number, makes the shorter side that long."""

    def __init__(
        self,
        size: Size | None,
        interpolation: InterpolationMode | int = InterpolationMode.BILINEAR,
        max_size: int | None = None,
        antialias: bool | None = True,
        device: Any = "cpu",
    ) -> None:
        size = None if size is None else checked_size("size", size)
        if size is not None and max_size is not None:
            if np.size(size) > 1 or max_size < np.max(size):
                raise BadValueError(
                    f"`max_size` is {max_size}, so `size` must be one number up to that"
                )
            if max_size == np.max(size):  # torchvision refuses this form of the same thing
                size = None
        mode = checked_interpolation(interpolation)
        super().__init__(device, v2.Resize(size, mode, max_size, antialias))
