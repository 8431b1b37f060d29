"""Padding."""

from typing import Any

from torchvision.transforms import v2

from .._arguments import Size
from .._operator import Operator

__all__ = ["Pad"]


class Pad(Operator):
    """Pads all sides, or left and right and then top and bottom, or left, top, right and bottom."""

    def __init__(
        self, padding: Size, fill: Any = 0, padding_mode: str = "constant", device: Any = "cpu"
    ) -> None:
        super().__init__(device, v2.Pad(padding, fill, padding_mode))
