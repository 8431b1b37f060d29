"""The socket between a pipeline and one worker, and the shared memory that it passes along."""

from __future__ import annotations

import mmap
import os
import pickle
import socket
import weakref
from typing import Any, NamedTuple

from ... import _native

_MAX_MESSAGE = 4096  # all that may be large goes through shared memory


class Task(NamedTuple):
    id: int
    callback: int
    slot: int  # which of the worker's blocks of shared memory takes the result
    batch_size: int
    iteration: int
    epoch: int
    samples: range


class Done(NamedTuple):
    """Comes with a file descriptor when the slot has a new block."""

    task_id: int
    slot: int


class Block(NamedTuple):
    """Anonymous shared memory. The size of /dev/shm does not limit it, and it cannot be leaked."""

    descriptor: int
    memory: mmap.mmap

    @staticmethod
    def allocate(size: int) -> Block:
        descriptor = _native.create_memory_file()
        os.ftruncate(descriptor, size)
        return Block(descriptor, mmap.mmap(descriptor, size))


class Channel:
    """Whole messages, so that an interrupted wait leaves nothing half read."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(True)  # whatever `socket.setdefaulttimeout` says
        self.socket = end
        _open_here.add(end)

    @staticmethod
    def pair() -> tuple[Channel, socket.socket]:
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        return Channel(ours), theirs

    def send(self, message: Any, descriptor: int | None = None) -> None:
        """Closes the descriptor."""
        if descriptor is None:
            self.socket.send(pickle.dumps(message), socket.MSG_NOSIGNAL)
            return
        try:
            socket.send_fds(self.socket, [pickle.dumps(message)], [descriptor])
        finally:
            os.close(descriptor)

    def receive(self) -> tuple[Any, mmap.mmap | None]:
        """Raises `ConnectionError` once the other side has gone."""
        data, descriptors, flags, _ = socket.recv_fds(self.socket, _MAX_MESSAGE, 1)
        if not data:
            raise ConnectionResetError
        if flags & socket.MSG_CTRUNC:
            raise OSError("no file descriptor is left for shared memory; raise `ulimit -n`")
        try:
            return pickle.loads(data), mmap.mmap(descriptors[0], 0) if descriptors else None
        finally:
            for descriptor in descriptors:
                os.close(descriptor)


_open_here: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def _close_inherited() -> None:
    """Each side learns of the other's death when the socket closes, so no child may hold it."""
    for end in _open_here:
        end.close()


os.register_at_fork(after_in_child=_close_inherited)
