"""What runs in a worker process."""

import mmap
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ... import _native
from ..._base.origin import describe_exception
from ..callback import Callback
from .channel import Block, Channel, Done, Task
from .picklers import unpickle
from .shared_batch import SharedBatch, to_host_arrays

GRACE_MS = 500  # for an idle worker to end in good order, once its socket has closed
_MIN_BLOCK = 1 << 20


class Failure(NamedTuple):
    message: str


class End:
    """The source raised `StopIteration`."""


class _Worker:
    def __init__(self, channel: Channel, callbacks: Sequence[Callback] | None) -> None:
        self._channel = channel
        self._callbacks = callbacks
        self._pickled = channel.receive()[1] if callbacks is None else None
        self._slots: dict[int, mmap.mmap] = {}

    def serve(self) -> None:
        while True:
            task, _ = self._channel.receive()
            batch = self._run(task)
            descriptor = None
            if batch.size > len(self._slots.get(task.slot, b"")):
                # Pages that are never written cost nothing, so there is room to spare.
                descriptor, self._slots[task.slot] = Block.allocate(max(2 * batch.size, _MIN_BLOCK))
            batch.write(self._slots[task.slot])
            self._channel.send(Done(task.id, task.slot), descriptor)

    def _run(self, task: Task) -> SharedBatch:
        try:
            return SharedBatch(to_host_arrays(self._fetch(task)))
        except StopIteration:
            return SharedBatch(End())
        except Exception as error:
            return SharedBatch(Failure(describe_exception(error)))
        finally:
            with suppress(AttributeError, OSError, ValueError):
                sys.stdout.flush()  # the process may be killed

    def _fetch(self, task: Task) -> Any:
        if self._callbacks is None:  # here, so that a failure reaches the user like any other
            assert self._pickled is not None
            self._callbacks, self._pickled = unpickle(self._pickled), None
        callback = self._callbacks[task.callback]
        return callback.fetch(task.batch_size, task.iteration, task.epoch, task.samples)


def main(end: socket.socket, callbacks: Sequence[Callback] | None) -> None:
    """Without `callbacks`, the first message brings them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end.set_inheritable(False)
    _native.exit_on_hangup(end.fileno(), GRACE_MS)
    with suppress(ConnectionError):
        _Worker(Channel(end), callbacks).serve()
