"""Changes of colour."""

from typing import Any

from torchvision.transforms import v2

from ....errors import BadValueError
from .._arguments import Range, checked_probability
from .._operator import Operator

__all__ = ["ColorJitter", "Grayscale", "RandomGrayscale"]


class ColorJitter(Operator):
    """Changes brightness, contrast, saturation and hue by random amounts, in a random order."""

    def __init__(
        self,
        brightness: Range | None = 0.0,
        contrast: Range | None = 0.0,
        saturation: Range | None = 0.0,
        hue: Range | None = 0.0,
        device: Any = "cpu",
    ) -> None:
        super().__init__(device, v2.ColorJitter(brightness, contrast, saturation, hue))


class Grayscale(Operator):
    """Makes an image gray, with one channel or three equal ones."""

    def __init__(self, num_output_channels: int = 1, device: Any = "cpu") -> None:
        if num_output_channels not in (1, 3):
            raise BadValueError(f"`num_output_channels` must be 1 or 3, not {num_output_channels}")
        super().__init__(device, v2.Grayscale(num_output_channels))


class RandomGrayscale(Operator):
    """Makes an image gray with probability `p`. It keeps its number of channels."""

    def __init__(self, p: float = 0.1, device: Any = "cpu") -> None:
        super().__init__(device, v2.RandomGrayscale(checked_probability(p)))
