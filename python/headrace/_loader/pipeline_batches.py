"""A Loader's steps from a pipeline, whose readers it tells which records to read."""

import itertools
from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

from .. import _native
from ..pipeline import Pipeline
from ..pipeline._pipeline import SkippedSample
from ..pipeline._runner import Outputs
from .batches import Batches
from .outputs import Converter
from .steps import EpochSharding, Step


def _steps_from(sharding: EpochSharding, step: Step, into_next_epoch: bool) -> Iterator[Step]:
    """Prefetching may run on into the next epoch, so that it starts without a pause."""
    epochs = itertools.count(step.epoch + 1) if into_next_epoch else ()
    later = itertools.chain.from_iterable(map(sharding.steps, epochs))
    return itertools.chain([step], sharding.steps(step.epoch, step.end), later)


class PipelineBatches(Batches[Outputs]):
    def __init__(
        self, pipeline: Pipeline, framework: str | None, ragged: Collection[int | str]
    ) -> None:
        self._pipeline, self._runner = pipeline, pipeline._headrace_unused_runner()
        self._convert = Converter(framework, self._runner, pipeline.num_outputs, ragged)
        self.data = _native.DataSet(self._runner.native)
        self.batch_size = pipeline.max_batch_size or 0
        self.can_give_nothing = framework is None
        self._scheduled: deque[Step] = deque()
        self._ahead: Iterator[Step] = iter(())  # the steps after those

    def start(self, order: _native.EpochOrder, is_training: bool) -> None:
        super().start(order, is_training)
        self._runner.is_lent = True

    def begin_loop(self) -> None:
        if not self.order.runs_into_next_epoch:
            self.discard()

    def load(self, sharding: EpochSharding, step: Step) -> Outputs:
        # The counts differ after Ctrl-C at an odd moment. Any step can simply be loaded again.
        is_in_step = len(self._scheduled) == self._runner.num_scheduled
        if not (is_in_step and self._scheduled and self._scheduled[0] == step):
            self.discard()
            self._ahead = _steps_from(sharding, step, self.order.runs_into_next_epoch)
        missing = self._runner.native.requests_wanted - len(self._scheduled)
        for upcoming in itertools.islice(self._ahead, max(0, missing)):
            self.order.schedule(*upcoming, self.is_training)
            self._scheduled.append(upcoming)
        try:
            return self._runner.pop(None)
        finally:
            if self._runner.num_scheduled < len(self._scheduled):
                self._scheduled.popleft()

    def discard(self) -> None:
        self._scheduled.clear()
        self._runner.discard_scheduled()

    def is_empty(self, loaded: Outputs) -> bool:
        return len(loaded[0]) == 0

    def convert(self, loaded: Outputs) -> Any:
        return self._convert.step(self._convert.items(loaded))

    def without_samples(self, good: Outputs | None) -> Any:
        items = [[]] * self._pipeline.num_outputs if good is None else self._convert.items(good)
        return self._convert.step(tuple(item[:0] for item in items))

    def labels(self) -> Any:
        return memoryview(self.data.labels()).cast("i")

    def classes(self) -> list[str]:
        return self._pipeline.classes()

    def skipped(self) -> list[SkippedSample]:
        return self._pipeline.skipped_samples()
