"""The threads, the GPU and the stream that calls use: each thread's current context and mode."""

from __future__ import annotations

import threading
from enum import Enum
from typing import Any

from ..._base.checks import natural_number
from ..._base.missing import unbuilt
from ..._base.streams import LEGACY_DEFAULT
from ...errors import BadValueError
from ..call import Resources
from . import devices, scopes, streams
from .checkpoint import Checkpoint
from .devices import Device
from .threads import ThreadPool, get_num_threads


class EvalContext(scopes.Scope):
    """The number of threads, the GPU and the stream of the calls in a `with` statement.

    Calls return complete results. `cuda_stream` is the stream that produces the arrays which are
    passed in, and that uses the results. By default it is the thread's stream at the time when the
    context is made. The other defaults follow `get_num_threads` and the current GPU.
    """

    def __init__(
        self,
        *,
        num_threads: int | None = None,
        device_id: int | None = None,
        cuda_stream: Any = None,
        thread_pool: ThreadPool | None = None,
    ) -> None:
        if num_threads is not None and thread_pool is not None:
            raise BadValueError("give `num_threads` or `thread_pool`, not both")
        self._thread_pool = thread_pool if num_threads is None else ThreadPool(num_threads)
        self._device_id = None if device_id is None else natural_number("device_id", device_id)
        self._stream = streams.stream(stream=cuda_stream, device_id=self._device_id)
        self._inherited_streams = streams.chosen_streams()
        self._checkpoint = Checkpoint()

    def _streams(self) -> dict[int, streams.Stream]:
        return self._inherited_streams

    @staticmethod
    def default() -> EvalContext:
        """This thread's context outside all `with` statements."""
        return _thread.default_context

    @staticmethod
    def current() -> EvalContext:
        return scopes.innermost(EvalContext) or _thread.default_context

    @property
    def num_threads(self) -> int:
        return self._thread_pool.num_threads if self._thread_pool else get_num_threads()

    @property
    def thread_pool(self) -> ThreadPool:
        return self._thread_pool or ThreadPool()

    @property
    def device_id(self) -> int:
        return Device.default_device_id("gpu") if self._device_id is None else self._device_id

    @property
    def cuda_stream(self) -> streams.Stream | None:
        return self._stream or streams.stream_among(self._streams(), self._device_id)

    @property
    def checkpoint(self) -> Checkpoint:
        """What `checkpoint.current()` gives within this context."""
        return self._checkpoint

    def evaluate_all(self) -> None:
        """Not needed: no call is ever pending."""

    @unbuilt("a cache of results")
    def cache_results(self, invocation: Any, results: Any) -> None: ...

    @unbuilt("a cache of results")
    def cached_results(self, invocation: Any) -> None: ...

    def _chosen_gpu(self) -> int | None:
        return self._device_id

    def __enter__(self) -> EvalContext:
        scopes.enter(self)
        return self

    def __exit__(self, *exception: object) -> None:
        scopes.leave(self)


class _DefaultContext(EvalContext):
    def _streams(self) -> dict[int, streams.Stream]:
        return streams.chosen_streams()


class EvalMode(Enum):
    """A tuning hint of DALI's, for `with` statements. Headrace always works as `sync_full`."""

    default = 1
    deferred = 2
    eager = 3
    sync_cpu = 4
    sync_full = 5

    @staticmethod
    def current() -> EvalMode:
        return _thread.modes[-1]

    def __enter__(self) -> EvalMode:
        _thread.modes.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _thread.modes.pop()


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.default_context = _DefaultContext()
        self.modes = [EvalMode.default]


_thread = _ThreadState()


def current_stream(gpu_id: int | None) -> int:
    """The user's stream for data on that GPU, or on the current one."""
    context = EvalContext.current()
    stream = context._stream
    if stream is None and (chosen := context._streams()):  # only then may CUDA be started
        stream = chosen.get(Device.default_device_id("gpu") if gpu_id is None else gpu_id)
    return LEGACY_DEFAULT if stream is None else stream.handle


def placement(asked: Any = None) -> tuple[str | None, Resources]:
    """The kind of device that a `device` argument names, and the resources of its call."""
    num_threads = EvalContext.current().num_threads
    if asked is None or (isinstance(asked, str) and asked in ("cpu", "gpu", "mixed")):
        return asked, Resources(num_threads, scopes.chosen_gpu())
    named = devices.device(asked)
    gpu_id = None if named.device_type == "cpu" else named.device_id
    return named.device_type, Resources(num_threads, gpu_id)
