"""Random choices that follow from one seed."""

from typing import Any

from ... import fn
from ..._base.enums import DALIDataType
from ..._graph.node import DataNode


class Draws:
    """Operators with equal seeds draw equal numbers, so each gets a seed of its own."""

    def __init__(self, seed: int | None) -> None:
        self._seed = None if seed is None or seed < 0 else int(seed)

    def _next_seed(self) -> int | None:
        if self._seed is not None:
            self._seed = (self._seed * 6364136223846793005 + 1442695040888963407) % 2**63
        return self._seed

    def below(self, count: int) -> DataNode:
        values = list(range(count))
        return fn.random.uniform(values=values, dtype=DALIDataType.INT32, seed=self._next_seed())

    def coin(self, probability: float | DataNode = 0.5, shape: Any = None) -> DataNode:
        return fn.random.coin_flip(probability=probability, shape=shape, seed=self._next_seed())
