"""Transforms that choose among others."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from .._conditionals.branches import Branch, inside
from .._conditionals.runtime import choose
from .._graph import scope
from .._graph.node import DataNode
from .image import Image, UnsupportedError
from .options import coin, one_of
from .table import steps_of, translate, translates

_MOST_IN_RANDOM_ORDER = 5


def chain(transforms: Iterable[Any], image: Image) -> Image:
    for transform in transforms:
        for step in steps_of(transform):
            image = translate(step, image)
    return image


def _select(chains: Sequence[Iterable[Any]], index: DataNode, image: Image) -> Image:
    results: list[Image] = []

    def among(first: int, last: int) -> DataNode:
        if first == last:
            results.append(chain(chains[first], image))
            return results[-1].node
        middle = (first + last) // 2
        low, high = lambda: among(first, middle), lambda: among(middle + 1, last)
        merged: DataNode = choose(index <= middle, low, high)
        return merged

    with inside(scope.current_graph().branch or Branch()):
        node = among(0, len(chains) - 1)
    if not all(map(results[0].is_like, results)):
        raise UnsupportedError("its choices give different kinds of image")
    return results[0].with_node(node)


@translates("RandomApply")
def random_apply(step: Any, image: Image) -> Image:
    return _select([[], step.transforms], coin(step.p), image)


@translates("RandomChoice")
def random_choice(step: Any, image: Image) -> Image:
    chains = [[transform] for transform in step.transforms]
    return _select(chains, one_of(range(len(chains)), step.p), image)


@translates("RandomOrder")
def random_order(step: Any, image: Image) -> Image:
    chains = [[transform] for transform in step.transforms]
    if len(chains) > _MOST_IN_RANDOM_ORDER:
        raise UnsupportedError(f"it has more than {_MOST_IN_RANDOM_ORDER} transforms")
    order = one_of(list(itertools.permutations(range(len(chains)))))
    for turn in range(len(chains)):
        image = _select(chains, order[turn], image)
    return image
