"""Where an epoch is, and how its sampler gets back there."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch

from .._datasets.generators import global_states, kept_generators, set_global_states
from ..errors import BadValueError
from .samplers import Samplers


def is_distributed() -> bool:
    return bool(torch.distributed.is_available() and torch.distributed.is_initialized())


def rank() -> int:
    return int(torch.distributed.get_rank()) if is_distributed() else 0


class Seeds(NamedTuple):
    """An epoch's."""

    native: int
    workers: torch.Tensor  # the state of the generator that PyTorch seeds them from

    @staticmethod
    def draw(generator: torch.Generator | None) -> "Seeds":
        """As PyTorch's loader does, so that the same seed gives the same order."""
        before = (generator or torch.default_generator).get_state()
        return Seeds(int(torch.empty((), dtype=torch.int64).random_(generator=generator)), before)


class Position(NamedTuple):
    """Within an epoch that has begun. The last five are as they were then."""

    steps: int
    checksum: int  # of those steps' indices,
    rank: int  # which other ranks do not have
    doubt: str  # why resuming here may not be exact
    seed: int
    worker_generator: torch.Tensor
    epochs: list[int]
    generators: dict[str, torch.Tensor]
    global_generators: dict[str, Any]

    @staticmethod
    def at_start(seeds: Seeds, samplers: Samplers, doubt: str) -> "Position":
        states = samplers.epochs(), samplers.generator_states(), global_states()
        return Position(0, 0, rank(), doubt, seeds.native, seeds.workers, *states)

    def after(self, indices: Sequence[Any]) -> "Position":
        checksum = zlib.crc32(repr(indices).encode(), self.checksum)
        return self._replace(steps=self.steps + 1, checksum=checksum)

    @contextmanager
    def as_at_start(self) -> Iterator[None]:
        """For going over the steps again. The global generators are put back afterwards."""
        with kept_generators():
            set_global_states(self.global_generators)
            yield

    def replay(self, samplers: Samplers) -> tuple["Position", Iterator[Sequence[Any]]]:
        """Samples again up to here. Returns this rank's position, and the indices to come."""
        samplers.set_generator_states(self.generators)
        with self.as_at_start():
            batches = samplers.batches()
            here = self._replace(steps=0, checksum=0, rank=rank())
            for indices in itertools.islice(batches, self.steps):
                here = here.after(indices)
            upcoming = list(itertools.islice(batches, 1))  # a sampler may shuffle only now
        can_compare = here.rank == self.rank and not self.doubt
        if here.steps != self.steps or (can_compare and here.checksum != self.checksum):
            raise BadValueError(
                f"cannot go on after step {self.steps}: the sampler does not give those steps "
                "again. The data set, the batch size and the ranks must be the same, and a sampler "
                "must draw its whole order at once, from a global generator or its `generator`"
            )
        return here, itertools.chain(upcoming, batches)
