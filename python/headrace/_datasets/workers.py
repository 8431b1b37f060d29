"""Runs a Preparer in PyTorch's own worker processes, so that their arguments keep their meaning."""

import itertools
import os
import pickle
import random
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.utils import data

from .._transforms.failures import Failure
from .._transforms.program import Rows
from ..errors import Error
from .preparer import Job, Prepared, Preparer

_HEADER = 64  # of a shared block. Its first byte says whether the main process still needs it
_MOST_BLOCKS = 8  # for each worker


def allocate_here(size: int) -> Any:
    return np.empty(size, np.uint8)


class _SharedBlocks:
    """Reuses blocks, since a new one costs both processes a page fault for every 4 KB."""

    def __init__(self) -> None:
        self._blocks: list[torch.Tensor] = []

    def __call__(self, size: int) -> Any:
        free = [block for block in self._blocks if not block[0]]
        block = next((block for block in free if len(block) >= _HEADER + size), None)
        if block is None:
            block = torch.empty(_HEADER + size + size // 4, dtype=torch.uint8).share_memory_()
            outgrown = free[0] if free else None
            kept = [each for each in self._blocks if each is not outgrown]
            self._blocks = [*kept[1 - _MOST_BLOCKS :], block]
        block[0] = 1
        return block[_HEADER : _HEADER + size]


def release(block: Any) -> None:
    if isinstance(block, torch.Tensor):
        block.untyped_storage()[0] = 0


def batches_of(
    preparer: Preparer, size: int, drops_last: bool, allocate: Any
) -> Iterator[Prepared]:
    """For an iterable data set. An index counts the items that this process has had from it."""
    items = iter(preparer.source.dataset)
    for first in itertools.count(0, size):
        seed = int(torch.randint(2**62, ())) if preparer.programs else 0
        rows = Rows({}, np.arange(seed, seed + size, dtype=np.uint64))
        try:
            rows.items.update(enumerate(itertools.islice(items, size)))
        except Exception as error:
            # Skipping could not help: a generator that has raised gives nothing more.
            rows.failures[len(rows.items)] = Failure.of(error)._replace(can_be_skipped=False)
        count = len(rows.items) + len(rows.failures)
        if count < (size if drops_last and not rows.failures else 1):
            return
        yield preparer.prepare(Job(range(first, first + count), rows.keys), rows, allocate)


class _InWorker:
    def __init__(
        self, preparer: Preparer, num_workers: int, user_init: Callable[[int], None] | None
    ) -> None:
        self.preparer, self._user_init = preparer, user_init
        self.allocate = _SharedBlocks()
        self.whereabouts = torch.full((num_workers, 2), -1).share_memory_()  # process and index

    def start(self, worker_id: int) -> None:
        # User code looks there for its own data set.
        object.__setattr__(data.get_worker_info(), "dataset", self.preparer.source.dataset)
        mine = self.whereabouts.numpy()[worker_id]
        mine[0] = os.getpid()
        self.preparer.current_index = mine[1:]
        if self._user_init is not None:
            self._user_init(worker_id)


def _for_sending(prepared: Prepared) -> Prepared:
    """PyTorch would give each small tensor in the items a shared file of its own."""
    return (
        prepared
        if prepared.items is None
        else prepared._replace(items=pickle.dumps(prepared.items))
    )


class _Mapped(_InWorker, data.Dataset):  # type: ignore[misc]
    def __getitem__(self, job: Job) -> Prepared:
        if job.seeds_python:
            seed = int(job.keys[0])
            random.seed(seed)
            np.random.seed(seed % 2**32)
            torch.default_generator.manual_seed(seed)
        return _for_sending(self.preparer(job, self.allocate))


class _Iterated(_InWorker, data.IterableDataset):  # type: ignore[misc]
    batching: tuple[int, bool]

    def __iter__(self) -> Iterator[Prepared]:
        return map(_for_sending, batches_of(self.preparer, *self.batching, self.allocate))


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
        kind = _Mapped if batching is None else _Iterated
        self._work = kind(preparer, options["num_workers"], options.get("worker_init_fn"))
        self._work.batching = batching
        self._jobs = _Jobs()
        self._loader = data.DataLoader(
            self._work,
            batch_size=None,
            sampler=self._jobs if batching is None else None,
            collate_fn=_unchanged,
            **options | {"worker_init_fn": self._work.start},
        )

    def run(self, jobs: Iterator[Job], generator: torch.Generator) -> Iterator[Prepared]:
        """The workers' seeds come from `generator`."""
        self._jobs.current, self._loader.generator = jobs, generator
        mapped: dict[int, Any] = {}  # a block stays mapped for as long as it is held
        try:
            for prepared in self._loader:
                for _, work in prepared.pending.values():
                    if isinstance(block := work.packed.data, torch.Tensor):
                        mapped.pop(block.data_ptr(), None)
                        mapped[block.data_ptr()] = block
                while len(mapped) > _MOST_BLOCKS * self._loader.num_workers:
                    del mapped[next(iter(mapped))]
                is_pickled = prepared.items is not None
                yield (
                    prepared._replace(items=pickle.loads(prepared.items))
                    if is_pickled
                    else prepared
                )
        except RuntimeError as error:
            self._loader._iterator = None  # persistent workers must start anew too
            raise self._with_index(error) from None

    def _with_index(self, error: RuntimeError) -> RuntimeError:
        dead = re.match(r"DataLoader worker \(pid(?:\(s\))? (\d+)", str(error))
        for process, index in self._work.whereabouts.tolist():
            if dead and process == int(dead[1]) and index >= 0:
                return Error(
                    f"a worker died, and the last sample that it began was {index}: {error}"
                )
        return error
