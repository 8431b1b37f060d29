"""The pipeline's side of its worker processes."""

from __future__ import annotations

import itertools
import mmap
import multiprocessing
import os
import select
import signal
import time
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base.forks import freeze_in_children
from ...errors import BadValueError, Error
from ..callback import Callback
from . import worker
from .channel import Block, Channel, Task
from .picklers import Pickler
from .shared_batch import unpack

_CHECK_EVERY_MS = 200
_MAX_PENDING = 64
_PATIENCE_S = 0.2


class Worker:
    """Does its tasks in order. A result stays in its slot for as long as a view of it lives."""

    def __init__(self, context: Any, callbacks: Sequence[Callback] | None) -> None:
        self.channel, theirs = Channel.pair()
        with theirs:
            self.process = context.Process(
                target=worker.main, args=(theirs, callbacks), name="headrace-worker", daemon=True
            )
            self.process.start()
        self._poller = select.poll()
        self._poller.register(self.channel.socket, select.POLLIN)
        self._task_ids = itertools.count()
        self._slot_numbers = itertools.count()
        self._free_slots: deque[int] = deque()  # appended to by whichever thread drops a view
        self._results: dict[int, int] = {}  # the slot of each task that is done
        self._abandoned: set[int] = set()
        self._num_pending = 0
        self.slots: dict[int, mmap.mmap] = {}
        self.samples_in: dict[int, int] = {}

    def send(self, message: Any, descriptor: int | None = None) -> None:
        try:
            self.channel.send(message, descriptor)
        except ConnectionError:
            raise self._death() from None

    def submit(
        self, callback: int, batch_size: int, iteration: int, epoch: int, samples: range
    ) -> int:
        # With both directions of the socket full, each side would wait for the other.
        while self._num_pending >= _MAX_PENDING:
            self._receive()
        slot = self._free_slots.pop() if self._free_slots else next(self._slot_numbers)
        task_id = next(self._task_ids)
        self.send(Task(task_id, callback, slot, batch_size, iteration, epoch, samples))
        self._num_pending += 1
        self.samples_in[slot] = len(samples)
        return task_id

    def wait(self, task_id: int) -> None:
        while task_id not in self._results:
            self._receive()

    def take(self, task_id: int) -> Any:
        slot = self._results.pop(task_id)
        lease = np.frombuffer(self.slots[slot], np.uint8)
        weakref.finalize(lease, self._free_slots.append, slot).atexit = False
        return unpack(lease.data)

    def abandon(self, task_id: int) -> None:
        if task_id in self._results:
            self._free_slots.append(self._results.pop(task_id))
        else:
            self._abandoned.add(task_id)

    def _receive(self) -> None:
        while not self._poller.poll(_CHECK_EVERY_MS):
            if not self.process.is_alive():  # a child of its own may hold the socket open
                raise self._death()
        try:
            (task_id, slot), memory = self.channel.receive()
        except ConnectionError:
            raise self._death() from None
        self._num_pending -= 1
        self._results[task_id] = slot
        if memory is not None:
            self.slots[slot] = memory
        if task_id in self._abandoned:
            self._abandoned.remove(task_id)
            self.abandon(task_id)

    def _death(self) -> Error:
        self.process.join(1)
        code = self.process.exitcode
        if code is None:
            how = "closed its connection"
        elif code >= 0:
            how = f"exited with code {code}"
        else:
            how = f"was killed by signal {-code} ({signal.strsignal(-code)})"
            how += ", perhaps for lack of memory" if code == -signal.SIGKILL else ""
        return Error(f"worker process {self.process.pid} {how}")


class Pool:
    """The workers end with this object, or with the process, however that ends."""

    def __init__(self, callbacks: Sequence[Callback], size: int, start_method: str, pickler: Any):
        methods = multiprocessing.get_all_start_methods()
        if start_method not in methods:
            raise BadValueError(f"`py_start_method` must be one of {methods}, not {start_method!r}")
        forks = start_method == "fork"
        if forks and pickler is not None:
            raise BadValueError('`py_callback_pickler` has no use with py_start_method="fork"')
        pickled = b"" if forks else Pickler(pickler).pickle(callbacks)

        if forks:
            freeze_in_children()
        self.workers: list[Worker] = []
        weakref.finalize(self, _stop, self.workers, os.getpid())
        for _ in range(size):
            self.workers.append(
                Worker(multiprocessing.get_context(start_method), callbacks if forks else None)
            )
        if not forks:
            # As an argument of the process, this would hold us up until each one has started.
            descriptor, memory = Block.allocate(len(pickled))
            with memory, open(descriptor, "rb"):
                memory.write(pickled)
                for each in self.workers:
                    each.send(None, os.dup(descriptor))


def _stop(workers: list[Worker], owner: int) -> None:
    if os.getpid() != owner:
        return
    for each in workers:
        each.channel.socket.close()
    deadline = time.monotonic() + _PATIENCE_S
    for each in workers:
        each.process.join(max(0.0, deadline - time.monotonic()))
    for each in workers:
        each.process.kill()
    for each in workers:
        each.process.join(_PATIENCE_S)
