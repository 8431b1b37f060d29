"""One `for` over a DataLoader."""

import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from .. import _native
from .._datasets.engine import Engine, Step
from .._datasets.preparer import Job
from ..errors import Error
from .position import Position, Samplers


class Progress:
    """What a loader's state is made from. Its latest loop keeps this current."""

    position: Position | None = None
    is_loaded = False  # the next loop goes on from there
    writer: object = None


def draw_seed(generator: torch.Generator | None) -> int:
    """As PyTorch's loader does, so that the same seed gives the same order."""
    return int(torch.empty((), dtype=torch.int64).random_(generator=generator))


class Loop:
    def __init__(
        self,
        engine: Engine,
        samplers: Samplers | None,
        generator: torch.Generator | None,
        seed: int | None,
        progress: Progress,
        length: Callable[[], int],
    ) -> None:
        """An iterable data set has no `samplers`. Without a `seed`, one is drawn."""
        self.engine, self.has_ended = engine, False
        self._is_iterable = samplers is None
        self._samplers = samplers or Samplers(itertools.repeat(None), generator)
        self._generator, self._progress, self._length = generator, progress, length
        self._for_workers = torch.Generator()
        self._for_workers.set_state((generator or torch.default_generator).get_state())
        self.seed = draw_seed(generator) if seed is None else seed
        self._position: Position | None = None
        self._steps: Iterator[Step] | None = None
        self._all_were_empty = False
        self._lock = threading.RLock()

    def __iter__(self) -> "Loop":
        return self

    def __len__(self) -> int:
        return self._length()

    def __next__(self) -> Any:
        """A step counts once it is returned, or has failed. After Ctrl-C it comes again."""
        with self._lock:
            while True:
                step = self._take_step()
                if step.error is not None:
                    raise step.error
                if not step.is_empty:
                    return step.batch
                if torch.distributed.is_available() and torch.distributed.is_initialized():
                    raise Error(
                        "no sample of a batch is good, and one rank alone cannot skip a step"
                    )

    def _take_step(self) -> Step:
        if self.has_ended:
            raise StopIteration
        steps, self._steps = (
            self._steps,
            None,
        )  # unless all goes well, they start anew from the position
        step = next(steps := steps or self._start(), None)
        assert self._position is not None
        if step is None:
            self.has_ended = True
            self._publish(None)
            if self._all_were_empty:
                raise Error("none of the epoch's samples could be loaded")
            raise StopIteration
        self._all_were_empty = step.is_empty and (self._all_were_empty or self._position.steps == 0)
        indices = None if self._is_iterable else self._as_sampled(step.job)
        position = self._position.after(indices)
        self._publish(position)
        self._position, self._steps = position, steps
        return step

    def _publish(self, position: Position | None) -> None:
        if self._progress.writer is self._samplers:
            self._progress.position = position

    def _as_sampled(self, job: Job) -> Any:
        return job.indices if self.engine.preparer.is_batched else job.indices[0]

    def _start(self) -> Iterator[Step]:
        """At the first step, since frameworks set the sampler's epoch after `iter`."""
        progress, samplers = self._progress, self._samplers
        if self._position is not None:
            return self._resume(self._position)
        loaded = progress.position if progress.is_loaded else None
        progress.writer, progress.is_loaded = samplers, False
        if loaded is not None and loaded.epochs == samplers.epochs():
            steps = self._resume(loaded)
            if (first := next(steps, None)) is not None:
                return itertools.chain([first], steps)
            self.seed = draw_seed(self._generator)  # that epoch was over, so this is the next
        self._position = Position.at_start(self.seed, samplers)
        self._publish(self._position)
        return self._run(self._position, iter(samplers.outermost))

    def _resume(self, position: Position) -> Iterator[Step]:
        self._position, batches = position.replay(self._samplers)
        return self._run(self._position, batches)

    def _run(self, position: Position, batches: Iterator[Any]) -> Iterator[Step]:
        seed, is_batched = (
            _native.mix_seed(position.seed, position.rank),
            self.engine.preparer.is_batched,
        )

        def job(step: int, sampled: Any) -> Job:
            indices = sampled if is_batched else [sampled]
            first = _native.mix_seed(seed, step) >> 1
            return Job(indices, np.arange(first, first + len(indices), dtype=np.uint64))

        jobs = map(job, itertools.count(position.steps), batches)
        return self.engine.run(
            jobs, self._for_workers.clone_state(), position.steps if self._is_iterable else 0
        )
