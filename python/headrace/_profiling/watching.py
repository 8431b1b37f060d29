"""Lets a command follow the pipelines of the script that it runs."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, Protocol, TypeVar

from .. import _native
from .._graph.scope import LibraryCall
from .pace import Pace

_Loader = TypeVar("_Loader")
_Step = TypeVar("_Step", bound="WatchedStep")


class Watched(Protocol):
    """What a watcher sees of a built pipeline."""

    native: _native.Pipeline
    pace: Pace
    serial_sources: set[str]
    num_captured: int
    calls: Mapping[str, LibraryCall]


class WatchedLoader(Protocol):
    """What a watcher sees of a loader of a PyTorch data set."""

    pace: Pace
    num_samples: int  # that it has given

    @property
    def title(self) -> str: ...
    @property
    def num_workers(self) -> int: ...
    def python_parts(self) -> list[str]: ...


class WatchedStep(Protocol):
    @property
    def batch(self) -> Any: ...


class Stepping(threading.local, Generic[_Loader]):
    """Tells a watcher which loader is making a step on this thread."""

    loader: _Loader | None = None

    def through(self, loader: _Loader, steps: Iterator[_Step]) -> Iterator[_Step]:
        while True:
            outer, self.loader = self.loader, loader
            try:
                step = next(steps, None)
            finally:
                self.loader = outer
            if step is None:
                return
            yield step


class Watcher:
    """Is told what all pipelines of the process do. This one ignores it."""

    needs_one_process = False  # in which case loaders start no workers that they can do without

    def samples_wanted(self) -> int:
        """Asked once as each pipeline is built."""
        return 0

    def built(self, runner: Watched) -> None:
        pass

    def delivered(self, runner: Watched) -> None:
        """A batch is about to be returned."""

    def follow(self, loader: WatchedLoader, steps: Iterator[_Step]) -> Iterator[_Step]:
        """Returns the steps. The pipelines that deliver while one is made are the loader's."""
        return steps


current = Watcher()


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """With a plain `Watcher`, it hides a trial run from the command."""
    global current
    outer, current = current, watcher
    try:
        yield
    finally:
        current = outer


def _stop_watching() -> None:
    global current
    current = Watcher()


os.register_at_fork(after_in_child=_stop_watching)
