"""The thread on which a pipeline's Python functions run, one call at a time."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
import weakref
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from .. import _native
from .._base.origin import describe_exception
from .._base.streams import LEGACY_DEFAULT
from .function import Function

_PATIENCE_AT_EXIT_S = 2.0

_serving: dict[threading.Thread, _native.Mailbox] = {}


class _Current(threading.local):
    stream = LEGACY_DEFAULT


current = _Current()


class Server:
    """Made before the engine, whose operators look for its mailbox and close it when they go."""

    def __init__(self, functions: Mapping[int, Function]) -> None:
        self._functions = functions
        self._mailbox = _native.Mailbox.open(list(functions))
        self._sample: int | None = None  # the one that the function is at

    def start(self) -> None:
        # A function may be a method of its pipeline, which the thread must not keep alive.
        thread = threading.Thread(
            target=_serve,
            args=(self._mailbox, weakref.ref(self)),
            name="headrace-python",
            daemon=True,
        )
        _serving[thread] = self._mailbox
        thread.start()

    def answer(self, call: _native.Call) -> None:
        try:
            self._mailbox.reply(self._apply(self._functions[call.function], call))
        except BaseException as error:  # even SystemExit: the operator waits for an answer
            message = describe_exception(error).encode(
                sys.getfilesystemencoding(), "backslashreplace"
            )
            self._mailbox.fail(b"the function failed with " + message, self._sample)

    def _apply(self, function: Function, call: _native.Call) -> list[_native.Batch]:
        self._sample = None
        scope: AbstractContextManager[Any] = nullcontext()
        if call.gpu_id is not None:
            current.stream, scope = function.arrays.use_stream(call.gpu_id)
        try:
            with scope:
                if function.takes_batches:
                    outputs = function.on_batch(call.inputs, current.stream)
                else:
                    outputs = self._apply_to_samples(function, call)
        finally:
            if call.gpu_id is not None:  # before `call` lets go of the inputs
                _native.wait_for_stream(call.gpu_id, current.stream)
                current.stream = LEGACY_DEFAULT
        return [
            batch.with_layout(layout) if layout else batch
            for batch, layout in zip(outputs, function.layouts, strict=True)
        ]

    def _apply_to_samples(self, function: Function, call: _native.Call) -> list[_native.Batch]:
        inputs, stream, results = call.inputs, current.stream, []
        for i in range(call.size):
            if self._mailbox.is_closed:
                raise InterruptedError("the pipeline has been stopped")
            self._sample = i
            results.append(function.on_sample([batch.sample(i) for batch in inputs], stream))
        self._sample = None
        return [_native.Batch.of(list(samples)) for samples in zip(*results, strict=True)]


def _serve(mailbox: _native.Mailbox, owner: weakref.ref[Server]) -> None:
    while (call := mailbox.take()) and (server := owner()):
        server.answer(call)
        del call, server
    del _serving[threading.current_thread()]


@atexit.register
def _stop_all() -> None:
    """Python kills a daemon thread where it stands, and inside a C++ library that aborts."""
    serving = dict(_serving)
    for mailbox in serving.values():
        mailbox.close()
    deadline = time.monotonic() + _PATIENCE_AT_EXIT_S
    for thread in serving:
        thread.join(max(0.0, deadline - time.monotonic()))


os.register_at_fork(after_in_child=_serving.clear)
