"""Keeps workers busy with the batches that a parallel source will be asked for next."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...errors import Error
from ..callback import Callback
from .pool import Pool, Worker
from .worker import End, Failure


class _Request(NamedTuple):
    position: tuple[int, int]  # the epoch and the iteration
    parts: list[tuple[Worker, int]]  # each with the id of its task


class Prefetcher:
    """Its `fetch` gives what the source's own would."""

    def __init__(self, pool: Pool, number: int, callback: Callback, depth: int | None) -> None:
        self._pool = pool  # held, so that the workers live
        self._number = number
        self._callback = callback
        self._workers = pool.workers
        if not callback.takes_position:  # it has a state, so all calls must go to one copy
            self._workers = [pool.workers[number % len(pool.workers)]]
        self._depth = depth or (len(self._workers) if callback.gives_batches else 1)
        self._requests: deque[_Request] = deque()

    def fetch(self, batch_size: int, iteration: int, epoch: int) -> Any:
        requests = self._requests
        # What an iterable gave ahead of time stays good, whatever the position.
        if (
            requests
            and self._callback.takes_position
            and requests[0].position != (epoch, iteration)
        ):
            for _, parts in requests:
                for worker, task_id in parts:
                    worker.abandon(task_id)
            requests.clear()
        while len(requests) <= self._depth:
            requests.append(self._request(batch_size, iteration + len(requests), epoch))

        for worker, task_id in requests[0].parts:
            worker.wait(task_id)
        results = [worker.take(task_id) for worker, task_id in requests.popleft().parts]
        for result in results:
            if isinstance(result, End):
                raise StopIteration
            if isinstance(result, Failure):
                raise Error(f"the source failed in a worker process with {result.message}")
        if self._callback.gives_batches:
            return results[0]
        return [sample for samples in results for sample in samples]

    def _request(self, batch_size: int, iteration: int, epoch: int) -> _Request:
        count = 1 if self._callback.gives_batches else min(batch_size, len(self._workers))
        parts = []
        for i in range(count):
            worker = self._workers[(iteration * count + i) % len(self._workers)]
            samples = range(i * batch_size // count, (i + 1) * batch_size // count)
            parts.append(
                (worker, worker.submit(self._number, batch_size, iteration, epoch, samples))
            )
        return _Request((epoch, iteration), parts)


class Workers:
    """One pipeline's processes, and the prefetcher of each of its parallel sources."""

    def __init__(self, callbacks: Sequence[Callback], size: int, start_method: str, pickler: Any):
        if not any(callback.takes_position for callback in callbacks):
            size = min(size, len(callbacks))
        self._pool = Pool(callbacks, size, start_method, pickler)
        self.prefetchers = {
            callback: Prefetcher(self._pool, number, callback, callback.prefetch_depth)
            for number, callback in enumerate(callbacks)
        }

    def blocks(self) -> list[tuple[int, int]]:
        """The size of each block of shared memory, and the samples that it was last meant for."""
        return [
            (len(memory), worker.samples_in[slot])
            for worker in self._pool.workers
            for slot, memory in worker.slots.items()
        ]
