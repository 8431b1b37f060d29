"""Random flips."""

from typing import Any

from torchvision.transforms import v2

from .._arguments import checked_probability
from .._operator import Operator

__all__ = ["RandomHorizontalFlip", "RandomVerticalFlip"]


class RandomHorizontalFlip(Operator):
    """Swaps left and right with probability `p`."""

    def __init__(self, p: float = 0.5, device: Any = "cpu") -> None:
        super().__init__(device, v2.RandomHorizontalFlip(checked_probability(p)))


class RandomVerticalFlip(Operator):
    """Swaps top and bottom with probability `p`."""

    def __init__(self, p: float = 0.5, device: Any = "cpu") -> None:
        super().__init__(device, v2.RandomVerticalFlip(checked_probability(p)))
