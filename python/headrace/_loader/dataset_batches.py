"""A Loader's steps from a Python data set, whose indices it chooses."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import IterableDataset, default_collate

from .. import _native
from .._base.checks import natural_number, positive_integer
from .._datasets import engine
from .._datasets.assembly import select_rows
from .._datasets.log import Log
from .._datasets.preparer import Job, Preparer
from .._transforms.devices import resolve_device
from ..errors import BadTypeError, BadValueError, Error
from ..pipeline._pipeline import SkippedSample
from .batches import Batches
from .steps import EpochSharding, Step


def _job(order: _native.EpochOrder, step: Step) -> Job:
    """Not a method: in a cycle, the workers would outlive their Loader."""
    records, keys = order.choose(*step)
    indices = np.frombuffer(records, np.int64).tolist()
    return Job(indices, np.frombuffer(keys, np.uint64), seeds_python=True)


class DatasetBatches(Batches[engine.Step]):
    def __init__(
        self,
        dataset: Any,
        *,
        batch_size: int | None = None,
        transform: Any = None,
        collate_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        device: Any = None,
        on_error: str = "raise",
        **unknown: Any,
    ) -> None:
        if unknown:
            raise BadTypeError(f"the Loader has no argument `{next(iter(unknown))}`")
        if batch_size is None:
            raise BadTypeError("a Loader of a data set needs a `batch_size`")
        if isinstance(dataset, IterableDataset):
            raise BadTypeError(
                "the Loader chooses indices, so use a DataLoader for an IterableDataset"
            )
        if len(dataset) == 0:
            raise BadValueError("the data set is empty")
        self.data = _native.DataSet(len(dataset))
        self.batch_size = positive_integer("batch_size", batch_size)
        self._dataset, self._device, self._log = dataset, device, Log(on_error)
        self._collate = collate_fn or default_collate
        self._make_preparer = functools.partial(Preparer, dataset, transform, self._collate, True)
        self._make_preparer()  # so that a bad `transform` is an error now
        self._num_workers = natural_number("num_workers", num_workers, bits=16)
        self._engine: engine.Engine | None = None
        self._running: Iterator[tuple[Step | None, engine.Step]] | None = None
        self._upcoming: Step | None = None  # the next that it gives

    def begin_loop(self) -> None:
        """With the data set as it is now, and with new workers."""
        preparer = self._make_preparer()
        preparer.keeps_full = self.is_training
        options = engine.Options(resolve_device(self._device), {"num_workers": self._num_workers})
        self._running = None
        self._engine = engine.engine_for(preparer, options, self._log, self._engine)

    def _run(
        self, sharding: EpochSharding, step: Step
    ) -> Iterator[tuple[Step | None, engine.Step]]:
        """Each result comes with the step that follows it."""
        assert self._engine is not None
        steps, ahead = itertools.tee(itertools.chain([step], sharding.steps(step.epoch, step.end)))
        job_of = functools.partial(_job, self.order)
        results = self._engine.run(map(job_of, steps), torch.Generator())
        return zip(itertools.chain(itertools.islice(ahead, 1, None), [None]), results, strict=True)

    def load(self, sharding: EpochSharding, step: Step) -> engine.Step:
        running, self._running = self._running, None  # after Ctrl-C it starts anew
        if running is None or step != self._upcoming:
            running = self._run(sharding, step)
        self._upcoming, loaded = next(running)
        self._running = running
        if isinstance(loaded.error, Error):
            raise loaded.error
        if loaded.error is not None:  # the Loader counts a step that fails with one of its own
            raise Error(str(loaded.error)) from loaded.error
        return loaded

    def discard(self) -> None:
        self._running = None

    def is_empty(self, loaded: engine.Step) -> bool:
        return loaded.is_empty

    def convert(self, loaded: engine.Step) -> Any:
        return loaded.batch

    def without_samples(self, good: engine.Step | None) -> Any:
        is_known = good is not None and self._collate is default_collate
        return select_rows(good.batch, []) if good and is_known else []

    def labels(self) -> Any:
        return getattr(self._dataset, "targets", ())

    def classes(self) -> list[str]:
        if not hasattr(self._dataset, "classes"):
            raise Error("its data set has none")
        return list(self._dataset.classes)

    def skipped(self) -> list[SkippedSample]:
        return list(self._log.skipped.values())
