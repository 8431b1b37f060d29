"""How the ranks share out an epoch. Positions count samples in the epoch's one global order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple


class Step(NamedTuple):
    epoch: int
    first: int  # this rank's first position
    size: int  # of this rank's batch
    end: int  # all ranks together have then had the positions before this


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
        whole = self.batch_size * self.world_size
        while (left := self.samples - start) >= (whole if self.drop_last else 1):
            taken = min(left, whole)
            # Leave a sample for each rank in the last step, rather than repeat any.
            is_last_short = not self.drop_last and 0 < left - taken < self.world_size
            if self.equal_steps and is_last_short and left >= 2 * self.world_size:
                taken = left - self.world_size

            each, extra = divmod(taken, self.world_size)
            size = each + (self.rank < extra)
            if size > 0:
                first = start + self.rank * each + min(self.rank, extra)
                yield Step(epoch, first, size, start + taken)
            elif self.equal_steps:
                yield Step(epoch, start + self.rank, 1, start + taken)  # wraps around
            start += taken

    def __len__(self) -> int:
        whole, left = divmod(self.samples, self.batch_size * self.world_size)
        has_last = left > (0 if self.equal_steps else self.rank) and not self.drop_last
        return whole + has_last
