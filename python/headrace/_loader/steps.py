"""How the ranks share out an epoch. Positions count samples in the epoch's one global order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .. import _native


class Step(NamedTuple):
    epoch: int
    first: int  # this rank's first position
    size: int  # of this rank's batch
    start: int  # all ranks together have had the positions before this
    end: int  # and will then have had those before this


@dataclass(frozen=True)
class EpochSharding:
    samples: int
    batch_size: int
    rank: int
    world_size: int
    drop_last: bool
    equal_steps: bool

    def steps(self, epoch: int, start: int = 0) -> Iterator[Step]:
        """This rank's steps for the positions from `start` on."""
        rule = self._rule
        while step := rule.step_from(start):
            yield Step(epoch, *step)
            start = step[-1]

    def __len__(self) -> int:
        return self._rule.num_steps()

    @property
    def _rule(self) -> _native.EpochSharding:
        return _native.EpochSharding(**vars(self))
