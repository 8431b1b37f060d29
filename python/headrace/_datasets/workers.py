"""Runs a Preparer in PyTorch's own worker processes, so that their arguments keep their meaning."""

import ctypes
import itertools
import os
import random
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils import data

from .._base.forks import freeze_in_children
from .._transforms.failures import Failure
from .._transforms.program import Rows
from ..errors import Error
from .preparer import Job, Prepared, Preparer, keys_of
from .transport import Receiver, Sender


def worker_options(loader: Any) -> dict[str, Any]:
    """Those of a DataLoader's arguments that are about its workers."""
    names = ["num_workers", "timeout", "worker_init_fn", "multiprocessing_context"]
    names += ["prefetch_factor", "persistent_workers"]
    if not getattr(loader, "in_order", True):  # which came with PyTorch 2.6
        names.append("in_order")
    return {name: getattr(loader, name) for name in names}


def batches_of(
    preparer: Preparer, size: int, drops_last: bool, seed: int, allocate: Any
) -> Iterator[Prepared]:
    """For an iterable data set. An index counts the items that this process has had from it."""
    items = iter(preparer.source.dataset)
    for first in itertools.count(0, size):
        rows = Rows({}, keys_of(seed, first, size))
        try:
            rows.items.update(enumerate(itertools.islice(items, size)))
        except Exception as error:
            # Skipping could not help: a generator that has raised gives nothing more.
            rows.failures[len(rows.items)] = Failure.of(error)._replace(can_be_skipped=False)
        count = len(rows.items) + len(rows.failures)
        if count < (size if drops_last and not rows.failures else 1):
            return
        yield preparer.prepare(Job(range(first, first + count), rows.keys), rows, allocate)


def _keep_freed_memory() -> None:
    """A batch of files is freed at once, and the next would fault all its pages in again."""
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
    ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


class _InWorker:
    def __init__(
        self, preparer: Preparer, num_workers: int, user_init: Callable[[int], None] | None
    ) -> None:
        self.preparer, self._user_init = preparer, user_init
        self.sender = Sender()
        self.seed = torch.zeros((), dtype=torch.int64).share_memory_()  # of the epoch
        # Each worker's process id and latest index, to name the sample if it dies.
        self.positions = torch.full((num_workers, 2), -1).share_memory_()

    def start(self, worker_id: int) -> None:
        _keep_freed_memory()
        # User code looks there for its own data set.
        object.__setattr__(data.get_worker_info(), "dataset", self.preparer.source.dataset)
        mine = self.positions.numpy()[worker_id]
        mine[0] = os.getpid()
        self.preparer.current_index = mine[1:]
        if self._user_init is not None:
            self._user_init(worker_id)


class _Mapped(_InWorker, data.Dataset):  # type: ignore[misc]
    def __getitem__(self, job: Job) -> Prepared:
        if job.seeds_python:
            seed = int(job.keys[0])
            random.seed(seed)
            np.random.seed(seed % 2**32)
            torch.default_generator.manual_seed(seed)
        return self.sender.send(self.preparer(job, self.sender.allocate))


class _Iterated(_InWorker, data.IterableDataset):  # type: ignore[misc]
    batching: tuple[int, bool]

    def __iter__(self) -> Iterator[Prepared]:
        seed = int(self.seed) + data.get_worker_info().id
        batches = batches_of(self.preparer, *self.batching, seed, self.sender.allocate)
        return map(self.sender.send, batches)


class _Jobs:
    """The sampler of workers that may outlast an epoch."""

    current: Iterator[Job] = iter(())

    def __iter__(self) -> Iterator[Job]:
        return self.current


def _unchanged(prepared: Prepared) -> Prepared:
    return prepared


class Workers:
    def __init__(
        self, preparer: Preparer, options: dict[str, Any], batching: tuple[int, bool] | None
    ) -> None:
        """`options` are PyTorch's. An iterable data set's `batching` is a size and `drop_last`."""
        freeze_in_children()
        kind = _Mapped if batching is None else _Iterated
        self._work = kind(preparer, options["num_workers"], options.get("worker_init_fn"))
        self._work.batching = batching
        self._jobs, self._receiver = _Jobs(), Receiver()
        self._loader = data.DataLoader(
            self._work,
            batch_size=None,
            sampler=self._jobs if batching is None else None,
            collate_fn=_unchanged,
            **options | {"worker_init_fn": self._work.start},
        )

    def run(self, jobs: Iterator[Job], seed: int, generator: torch.Generator) -> Iterator[Prepared]:
        """An iterable data set has a `seed` for its keys, in place of `jobs`."""
        self._work.seed.fill_(seed)
        self._jobs.current, self._loader.generator = jobs, generator
        if self._loader._iterator is None:  # which holds persistent workers
            self._receiver = Receiver()
        try:
            yield from map(self._receiver.receive, self._loader)
        except RuntimeError as error:
            self._loader._iterator = None  # persistent workers must start anew too
            raise self._with_index(error) from None

    def _with_index(self, error: RuntimeError) -> RuntimeError:
        dead = re.match(r"DataLoader worker \(pid(?:\(s\))? (\d+)", str(error))
        for process, index in self._work.positions.tolist():
            if dead and process == int(dead[1]) and index >= 0:
                return Error(
                    f"a worker died, and the last sample that it began was {index}: {error}"
                )
        return error
