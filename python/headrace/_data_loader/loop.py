"""One `for` over a DataLoader."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

import torch

from .. import _native
from .._datasets.engine import Engine, Step
from .._datasets.preparer import Job, keys_of
from ..errors import Error
from .position import Position, is_distributed
from .progress import Progress
from .samplers import Samplers


def _jobs(
    seed: int, first: int, batches: Iterator[Sequence[Any]], errors: list[Exception]
) -> Iterator[Job]:
    """Must not hold the Loop: in a cycle, its workers would outlive a `break`."""
    try:
        for step, indices in enumerate(batches, first):
            yield Job(indices, keys_of(seed, step, len(indices)))
    except Exception as error:
        errors.append(error)  # for after the steps that are under way


class Loop:
    def __init__(self, loader: Any, engine: Engine, progress: Progress) -> None:
        self._loader, self._engine, self._progress = loader, engine, progress
        self._samplers = Samplers(loader)
        self._is_iterable = engine.options.batching is not None
        self._seeds = progress.next_seeds(loader.generator, loader.persistent_workers)
        self._number = progress.loops = progress.loops + 1
        if not progress.is_loaded:
            progress.position = None
        self.has_ended = False
        self._position: Position | None = None  # once it has begun
        self._steps: Iterator[Step] | None = None
        self._all_were_empty = False
        self._sampler_errors: list[Exception] = []
        self._lock = threading.RLock()

    def __iter__(self) -> "Loop":
        return self

    def __len__(self) -> int:
        return len(self._loader)

    def __next__(self) -> Any:
        """A step counts once it is returned, or has failed. After Ctrl-C it comes again."""
        before = None
        try:
            with self._lock:
                while True:
                    step, steps = self._next_step()
                    before = self._position
                    self._count(step, steps)
                    if not step.is_empty or is_distributed():
                        break
                    before = None
        except BaseException:
            if before is not None:
                self._position, self._steps = before, None
                self._publish(before)
            raise
        if step.is_empty:
            raise Error("no sample of a batch is good, and one rank cannot skip a step")
        if step.error is not None:
            raise step.error
        return step.batch

    def _next_step(self) -> tuple[Step, Iterator[Step]]:
        if self.has_ended:
            raise StopIteration
        # Unless this one is counted, the steps start anew from the position.
        steps, self._steps = self._steps, None
        steps = steps or self._start()
        return next(steps, None) or self._end(), steps

    def _count(self, step: Step, steps: Iterator[Step]) -> None:
        assert self._position is not None
        self._all_were_empty = step.is_empty and (self._all_were_empty or self._position.steps == 0)
        self._position = self._position.after(() if self._is_iterable else step.job.indices)
        self._steps = steps
        self._publish(self._position)

    def _end(self) -> NoReturn:
        self.has_ended = True
        self._publish(None)
        if self._all_were_empty:
            raise Error("none of the epoch's samples could be loaded")
        raise self._sampler_errors[0] if self._sampler_errors else StopIteration

    def _publish(self, position: Position | None) -> None:
        if self._progress.loops == self._number:
            self._progress.position = position

    def _start(self) -> Iterator[Step]:
        """At the first step, since frameworks set the sampler's epoch after `iter`."""
        if self._position is not None:
            return self._resume(self._position)
        progress, samplers = self._progress, self._samplers
        loaded = progress.position if progress.is_loaded else None
        if progress.is_loaded:
            progress.is_loaded, self._number = False, progress.loops
        if loaded is not None and loaded.epochs == samplers.epochs():
            progress.last_seed = loaded.seed
            steps = self._resume(loaded)
            if (first := next(steps, None)) is not None:
                return itertools.chain([first], steps)
            # That epoch was over, so this is the next.
            self._seeds = progress.next_seeds(
                self._loader.generator, self._loader.persistent_workers
            )
        self._position = Position.at_start(self._seeds, samplers, self._doubt())
        self._publish(self._position)
        return self._run(self._position, samplers.batches())

    def _doubt(self) -> str:
        if self._engine.has_workers and "in_order" in self._engine.options.workers:
            return "the loader has `in_order=False`"
        if self._is_iterable and self._engine.has_run and self._loader.persistent_workers:
            return "the generators of persistent workers cannot be restored"
        return ""

    def _resume(self, position: Position) -> Iterator[Step]:
        self._position, batches = position.replay(self._samplers)
        if not self._is_iterable:
            return self._run(self._position, batches)
        with position.as_at_start():  # it may shuffle itself
            steps = self._run(self._position, batches)
            return itertools.chain(list(itertools.islice(steps, 1)), steps)

    def _run(self, position: Position, batches: Iterator[Sequence[Any]]) -> Iterator[Step]:
        seed = _native.mix_seed(position.seed, position.rank) >> 1
        for_workers = torch.Generator().set_state(position.worker_generator.cpu())
        if self._is_iterable:
            return self._engine.run_iterable(seed, position.steps, for_workers)
        jobs = _jobs(seed, position.steps, batches, self._sampler_errors)
        return self._engine.run(jobs, for_workers)
