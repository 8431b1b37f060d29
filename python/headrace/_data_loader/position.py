"""Where an epoch is, and how its sampler gets back there."""

import itertools
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import torch

from .._datasets.generators import global_states, kept_generators, set_global_states
from ..errors import BadValueError

STATE_VERSION = 1


def rank() -> int:
    is_distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    return int(torch.distributed.get_rank()) if is_distributed else 0


def checksum(before: int, indices: Any) -> int:
    return zlib.crc32(repr(indices).encode(), before)


class Samplers:
    """A loader's index sampler, and those that it wraps."""

    def __init__(self, outermost: Iterable[Any], generator: torch.Generator | None) -> None:
        self.outermost = outermost
        self._all: list[Any] = []
        inner: Any = outermost
        while inner is not None and not any(inner is each for each in self._all):
            self._all.append(inner)
            inner = getattr(inner, "batch_sampler", getattr(inner, "sampler", None))
        found = [generator, *(getattr(each, "generator", None) for each in self._all)]
        self._generators = list(
            {id(each): each for each in found if isinstance(each, torch.Generator)}.values()
        )

    def _with_epochs(self) -> list[Any]:
        return [
            each
            for each in self._all
            if hasattr(each, "set_epoch") and isinstance(getattr(each, "epoch", None), int)
        ]

    def epochs(self) -> list[int]:
        return [sampler.epoch for sampler in self._with_epochs()]

    def set_epochs(self, epochs: list[int]) -> None:
        for sampler, epoch in zip(self._with_epochs(), epochs, strict=False):
            sampler.set_epoch(epoch)

    def generator_states(self) -> list[torch.Tensor]:
        return [generator.get_state() for generator in self._generators]

    def set_generator_states(self, states: list[torch.Tensor]) -> None:
        if len(states) != len(self._generators):
            raise BadValueError("this state is of a loader with other generators")
        for generator, state in zip(self._generators, states, strict=True):
            generator.set_state(state.cpu())


class Position(NamedTuple):
    """Within an epoch that has begun. The last three are as they were then."""

    seed: int
    steps: int
    checksum: int  # of those steps' indices,
    rank: int  # which other ranks do not have
    epochs: list[int]
    generators: list[torch.Tensor]
    global_generators: dict[str, Any]

    @staticmethod
    def at_start(seed: int, samplers: Samplers) -> "Position":
        return Position(
            seed, 0, 0, rank(), samplers.epochs(), samplers.generator_states(), global_states()
        )

    @staticmethod
    def from_state(fields: Mapping[str, Any]) -> "Position":
        return Position(*(fields[name] for name in Position._fields))

    def after(self, indices: Any) -> "Position":
        return self._replace(steps=self.steps + 1, checksum=checksum(self.checksum, indices))

    def replay(self, samplers: Samplers) -> tuple["Position", Iterator[Any]]:
        """Samples again up to here. Returns this rank's position, and the indices to come."""
        samplers.set_generator_states(self.generators)
        with kept_generators():
            set_global_states(self.global_generators)
            batches = iter(samplers.outermost)
            here = self._replace(steps=0, checksum=0, rank=rank())
            for indices in itertools.islice(batches, self.steps):
                here = here.after(indices)
            upcoming = list(itertools.islice(batches, 1))  # a sampler may shuffle only now
        if here.steps != self.steps or (here.rank == self.rank and here.checksum != self.checksum):
            raise BadValueError(
                f"cannot go on after step {self.steps}: the sampler does not give those steps "
                "again. The data set, the batch size and the ranks must be the same, and a sampler "
                "must draw its whole order at once, from a global generator or its `generator`"
            )
        return here, itertools.chain(upcoming, batches)
