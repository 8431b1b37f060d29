"""Transforms that apply by chance."""

from collections.abc import Iterable
from typing import Any

from torchvision.transforms import v2

from .._arguments import checked_probability
from .._operator import Operator

__all__ = ["RandomApply"]


class RandomApply(Operator):
    """Applies all the transforms with probability `p`, and else none."""

    def __init__(self, op_list: Iterable[Any], p: float = 0.5, device: Any = "cpu") -> None:
        super().__init__(device)
        self._steps = [
            v2.RandomApply(self._include(op_list) or [v2.Identity()], checked_probability(p))
        ]
