"""The thread on which a pipeline's Python functions run, one call at a time."""

from __future__ import annotations

import atexit
import os
import sys
import threading
import time
import weakref
from collections.abc import Mapping

from .. import _native
from .._base.origin import describe_exception
from .function import Function

_PATIENCE_AT_EXIT_S = 2.0

_serving: dict[threading.Thread, _native.Mailbox] = {}


class Server:
    """Made before the native pipeline, whose operators look for its mailbox and later close it."""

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
        outputs = function.apply(call.inputs, call.size, call.gpu_id, self._note_sample)
        return [
            batch.with_layout(layout) if layout else batch
            for batch, layout in zip(outputs, function.layouts, strict=True)
        ]

    def _note_sample(self, sample: int | None) -> None:
        if self._mailbox.is_closed:
            raise InterruptedError("the pipeline has been stopped")
        self._sample = sample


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
