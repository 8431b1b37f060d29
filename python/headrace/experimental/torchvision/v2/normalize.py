"""Normalizing each channel."""

from collections.abc import Sequence
from typing import Any

import torch
from torchvision.transforms import v2

from ...._base.missing import not_built
from ....errors import BadValueError
from .._arguments import per_channel
from .._operator import Operator

__all__ = ["Normalize"]


class Normalize(Operator):
    """Gives (image - mean) / std as a float32 tensor. Bytes are not scaled: they go up to 255."""

    def __init__(
        self,
        mean: Sequence[float],
        std: Sequence[float],
        inplace: bool = False,
        device: Any = "cpu",
    ) -> None:
        if inplace:
            raise not_built("`inplace` for experimental.torchvision")
        normalize = v2.Normalize(per_channel("mean", mean), per_channel("std", std))
        if 0 in normalize.std:
            raise BadValueError(f"`std` must not have a zero: {normalize.std}")
        super().__init__(device, v2.PILToTensor(), v2.ToDtype(torch.float32), normalize)
