"""What an automatic augmentation may do to an image, and the graph that does one of those."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import fn
from .._graph.node import DataNode
from .image import Image
from .options import below, coin, constant, fill_of, warp_filter


class Action(NamedTuple):
    operation: str  # of `fn.adjust`
    values: Sequence[float] = (0,)  # equally likely
    probability: float = 1


class Policy(NamedTuple):
    """What all its actions share."""

    interpolation: Any
    fill: Any
    whole_pixels: bool

    def apply(self, actions: Sequence[Action], chosen: DataNode, image: Image) -> Image:
        count = math.lcm(*(len(action.values) for action in actions))
        values = constant([np.resize(action.values, count) for action in actions])
        applies = coin(constant([min(action.probability, 1) for action in actions])[chosen])
        node = fn.adjust(
            image.bytes(),
            operations=["identity", *(action.operation for action in actions)],
            choice=applies * (chosen + 1),
            value=values[chosen, below(count)],
            interp_type=warp_filter(self.interpolation),
            fill_values=fill_of(self.fill, image),
            whole_pixels=self.whole_pixels,
        )
        return image.with_node(node)
