"""What a Loader gets its steps from, and what it gives when all of a batch was skipped."""

import itertools
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from .. import _native
from ..errors import Error
from ..pipeline._pipeline import SkippedSample
from .steps import EpochSharding, Step

LEFT_OUT = object()

Loaded = TypeVar("Loaded")


class Batches(ABC, Generic[Loaded]):
    data: _native.DataSet
    batch_size: int
    can_give_nothing = False  # whether an empty batch needs no good one for its form

    def start(self, order: _native.EpochOrder, is_training: bool) -> None:
        self.order, self.is_training = order, is_training

    def begin_loop(self) -> None:
        """Before a loop's first step."""

    def step(self, sharding: EpochSharding, step: Step) -> Any:
        loaded = self.load(sharding, step)
        if not self.is_empty(loaded):
            return self.convert(loaded)
        if not self.is_training and sharding.world_size == 1:
            return LEFT_OUT
        if not self.is_training and self.can_give_nothing:
            return self.convert(loaded)

        others = itertools.chain(sharding.steps(step.epoch, step.end), sharding.steps(step.epoch))
        loads = (self.load(sharding, other) for other in others)
        good = next(itertools.filterfalse(self.is_empty, loads), None)
        if not self.is_training:
            # To leave the step out would put this rank's state ahead of the others'.
            return self.without_samples(good)
        if good is None:
            raise Error(
                f"none of rank {sharding.rank}'s samples in epoch {step.epoch} could be loaded"
            )
        return self.convert(good)

    @abstractmethod
    def load(self, sharding: EpochSharding, step: Step) -> Loaded:
        """Also starts on the steps after it."""

    @abstractmethod
    def discard(self) -> None:
        """Forgets what it has started on."""

    @abstractmethod
    def is_empty(self, loaded: Loaded) -> bool: ...

    @abstractmethod
    def convert(self, loaded: Loaded) -> Any: ...

    @abstractmethod
    def without_samples(self, good: Loaded | None) -> Any:
        """A step of the same form, if there is one to go by."""

    @abstractmethod
    def labels(self) -> Any:
        """Each sample's class, or nothing."""

    @abstractmethod
    def classes(self) -> list[str]: ...

    @abstractmethod
    def skipped(self) -> list[SkippedSample]: ...
