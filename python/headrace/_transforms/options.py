"""The arguments that many transforms share, and the draws that they need."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import fn
from .._base.enums import DALIInterpType
from .._graph.constant_nodes import as_node
from .._graph.node import DataNode
from .image import Image, UnsupportedError

NEAREST, LINEAR = DALIInterpType.INTERP_NN, DALIInterpType.INTERP_LINEAR
CUBIC, LANCZOS = DALIInterpType.INTERP_CUBIC, DALIInterpType.INTERP_LANCZOS3

# By torchvision's names and Pillow's numbers.
_FILTERS = {"nearest": NEAREST, "nearest-exact": NEAREST, "bilinear": LINEAR, "bicubic": CUBIC}
_FILTERS |= {"lanczos": LANCZOS, "0": NEAREST, "1": LANCZOS, "2": LINEAR, "3": CUBIC}


def constant(values: Any, dtype: Any = np.float32) -> DataNode:
    return as_node(np.asarray(values, dtype))


def below(count: int) -> DataNode:
    return fn.random.choice(count)


def one_of(values: Any, weights: Any = None, dtype: Any = np.int32) -> DataNode:
    chances = None if weights is None else np.divide(weights, np.sum(weights)).tolist()
    return fn.random.choice(constant(values, dtype), p=chances)


def coin(probability: Any) -> DataNode:
    return fn.random.coin_flip(probability=probability)


def between(low: Any, high: Any) -> DataNode:
    """A list with a uniform number for each pair of ends, which may be equal."""
    low, high = np.atleast_1d(low), np.atleast_1d(high)
    unit = fn.random.uniform(range=(0, 1), shape=[len(low)])
    return unit * constant(high - low) + constant(low)


def filter_of(interpolation: Any, allowed: Sequence[DALIInterpType]) -> DALIInterpType | DataNode:
    """timm may give several, to choose from."""
    choices = interpolation if isinstance(interpolation, list | tuple) else [interpolation]
    filters = [_FILTERS.get(str(getattr(each, "value", each))) for each in choices]
    if any(each not in allowed for each in filters):
        raise UnsupportedError(f"its interpolation is {interpolation}; use bilinear")
    assert filters[0] is not None
    return filters[0] if len(filters) == 1 else one_of(filters)


def warp_filter(interpolation: Any) -> DALIInterpType | DataNode:
    return filter_of(interpolation, (NEAREST, LINEAR, CUBIC))


def fill_of(fill: Any, image: Image) -> list[int]:
    if isinstance(fill, dict):
        fill = fill.get(type(image.probe), fill.get("others"))
    values = np.ravel(0 if fill is None else fill).tolist()
    if len(values) not in (1, image.channels) or not all(0 <= each <= 255 for each in values):
        raise UnsupportedError(f"its fill, {fill}, is not a colour of the image")
    return list(map(int, values))


def pair_of(size: Any) -> list[int]:
    sides = np.ravel(size)
    return [int(sides[0]), int(sides[-1])]


def sides_of(padding: Any) -> list[int]:
    """Left, top, right and bottom."""
    return list(map(int, np.resize(padding, 4)))
