"""Lets a command follow the pipelines of the script that it runs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from .. import _native
from .pace import Pace


class Watched(Protocol):
    """What a watcher sees of a built pipeline."""

    native: _native.Pipeline
    pace: Pace
    serial_sources: set[str]
    num_captured: int


class Watcher:
    """Is told what all pipelines of the process do. This one ignores it."""

    def samples_wanted(self) -> int:
        """Asked once as each pipeline is built."""
        return 0

    def built(self, runner: Watched) -> None:
        pass

    def delivered(self, runner: Watched) -> None:
        """A batch is about to be returned."""


current = Watcher()


def _stop_watching() -> None:
    global current
    current = Watcher()


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    global current
    current = watcher
    os.register_at_fork(after_in_child=_stop_watching)
    try:
        yield
    finally:
        _stop_watching()
