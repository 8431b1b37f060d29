"""Gathers the statistics of all pipelines that a script builds."""

from collections.abc import Callable
from typing import Any

from .. import _native
from .._profiling.counters import Counters
from .._profiling.misses import find_misses
from .._profiling.pace import Pace
from .._profiling.plan import Plan
from .._profiling.stats import Stats, make_stats
from .._profiling.trace import Recording
from .._profiling.watching import Watched, Watcher


class _Subject:
    """Holds no part of the engine, so that a pipeline that the script drops does go away."""

    def __init__(self, runner: Watched, is_tracing: bool) -> None:
        self.plan = Plan.of(runner.native)
        self.profiler = _native.profiler_of(runner.native)
        self.serial_sources = runner.serial_sources
        self.recording = Recording(self.profiler, runner.pace) if is_tracing else None
        self.delivered = 0


class ScriptProfiler(Watcher):
    def __init__(self, batches: int | None, stop: Callable[[], None], is_tracing: bool) -> None:
        self._batches, self._stop, self._is_tracing = batches, stop, is_tracing
        self._subjects: dict[Pace, _Subject] = {}

    def built(self, runner: Watched) -> None:
        self._subjects[runner.pace] = _Subject(runner, self._is_tracing)

    def delivered(self, runner: Watched) -> None:
        subject = self._subjects[runner.pace]
        subject.delivered += 1
        if self._batches is not None and subject.delivered >= self._batches:
            self._stop()

    def profiles(self) -> list[tuple[int, Stats, list[str]]]:
        """Of those that gave a batch: the number, the statistics and the missed fast paths."""
        return [
            (
                number,
                make_stats(each.plan, Counters.of(each.profiler), pace, each.serial_sources),
                find_misses(each.plan, each.serial_sources),
            )
            for number, (pace, each) in enumerate(self._subjects.items(), 1)
            if each.delivered
        ]

    def events(self) -> list[dict[str, Any]]:
        return [
            event
            for number, subject in enumerate(self._subjects.values(), 1)
            if subject.recording is not None
            for event in subject.recording.finish(number)
        ]
