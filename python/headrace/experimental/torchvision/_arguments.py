"""Checks that DALI makes with a transform, and torchvision only at a call, if at all."""

import numbers
from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np
import torch
from torchvision import transforms

from ..._base.checks import positive_integer
from ...errors import BadTypeError, BadValueError

Size = int | Sequence[int]
Range = float | Sequence[float]


class InterpolationMode(Enum):
    """As torchvision's, which is accepted too, like Pillow's numbers."""

    NEAREST = "nearest"
    LANCZOS = "lanczos"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"
    BOX = "box"
    HAMMING = "hamming"
    NEAREST_EXACT = "nearest-exact"


_BY_PILLOWS_NUMBER = dict(enumerate(list(InterpolationMode)[:6]))


def checked_interpolation(interpolation: Any) -> Any:
    """As torchvision's."""
    mode = _BY_PILLOWS_NUMBER.get(interpolation, interpolation)
    try:
        return transforms.InterpolationMode(getattr(mode, "value", mode))
    except ValueError:
        raise BadValueError(
            f"`interpolation` must be an InterpolationMode, not {interpolation!r}"
        ) from None


def checked_size(name: str, size: Any) -> Any:
    sides = size if isinstance(size, list | tuple) else [size]
    if not 1 <= len(sides) <= 2:
        raise BadValueError(f"`{name}` must have one or two numbers, not {size!r}")
    checked = [positive_integer(name, side) for side in sides]
    return checked if sides is size else checked[0]


def per_channel(name: str, values: Any) -> list[float]:
    array = np.array(values.tolist() if isinstance(values, torch.Tensor) else values)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise BadTypeError(f"`{name}` must have a number for each channel, not be {values!r:.80}")
    return list(map(float, array))


def checked_probability(p: Any) -> float:
    if not isinstance(p, numbers.Real) or not 0 <= float(p) <= 1:
        raise BadValueError(f"`p` must be a number from 0 to 1, not {p!r}")
    return float(p)
