"""Blurring."""

from typing import Any

from torchvision.transforms import v2

from .._arguments import Range, Size
from .._operator import Operator

__all__ = ["GaussianBlur"]


class GaussianBlur(Operator):
    """Blurs, with a `sigma` that is drawn from a range. A `seed` also seeds its `Compose`."""

    def __init__(
        self, kernel_size: Size, sigma: Range = (0.1, 2.0), device: Any = "cpu", seed: int = -1
    ) -> None:
        super().__init__(device, v2.GaussianBlur(kernel_size, sigma), seed=seed)
