"""Gathers the statistics of all the pipelines and loaders that a script runs."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from .. import _native
from .._base.text import plain
from .._profiling.counters import Counters
from .._profiling.loaders import loader_stats
from .._profiling.misses import find_misses
from .._profiling.pace import Pace
from .._profiling.plan import Plan
from .._profiling.stats import Stats, make_stats
from .._profiling.trace import Recording
from .._profiling.watching import Stepping, Watched, WatchedLoader, WatchedStep, Watcher

_Step = TypeVar("_Step", bound=WatchedStep)


class Profile(NamedTuple):
    number: int
    heading: str
    stats: Stats
    misses: list[str]


class _Pipeline:
    """Does not hold the pipeline itself, which must go away when the script drops it."""

    def __init__(self, number: int, runner: Watched, is_tracing: bool) -> None:
        self.number = number
        self.plan = Plan.of(runner.native, runner.calls)
        self.profiler = _native.profiler_of(runner.native)
        self.pace, self.serial_sources = runner.pace, runner.serial_sources
        self.recording = Recording(self.profiler, runner.pace) if is_tracing else None
        self.delivered = 0  # to the script, and not to a loader

    def profile(self) -> Profile:
        stats = make_stats(self.plan, Counters.of(self.profiler), self.pace, self.serial_sources)
        misses = find_misses(self.plan, self.serial_sources)
        return Profile(self.number, f"Pipeline {self.number}", stats, misses)


class _Loader:
    """A copy of what was last seen of one, so that its workers end when the script drops it."""

    def __init__(self, loader: WatchedLoader) -> None:
        self.pace, self.title, self.num_workers = loader.pace, loader.title, loader.num_workers
        self.pipelines: list[_Pipeline] = []
        self.delivered = self.num_samples = 0
        self._python_parts: dict[str, None] = {}

    def note_step(self, loader: WatchedLoader) -> None:
        self.delivered += 1
        self.num_samples = loader.num_samples
        self._python_parts.update(dict.fromkeys(map(plain, loader.python_parts())))

    def python_parts(self) -> list[str]:
        return list(self._python_parts)

    def profile(self, spare_numbers: Iterator[int]) -> Profile:
        number = min((each.number for each in self.pipelines), default=0) or next(spare_numbers)
        measured = [(each.plan, Counters.of(each.profiler)) for each in self.pipelines]
        stats = loader_stats(self, self.delivered, measured)
        return Profile(
            number, plain(f"Pipeline {number}: {self.title}"), stats, self.python_parts()
        )


class ScriptProfiler(Watcher):
    def __init__(self, batches: int | None, stop: Callable[[], None], is_tracing: bool) -> None:
        self._batches, self._stop, self._is_tracing = batches, stop, is_tracing
        self._pipelines: dict[Pace, _Pipeline] = {}
        self._loaders: dict[Pace, _Loader] = {}
        self._stepping = Stepping[_Loader]()

    def built(self, runner: Watched) -> None:
        self._pipelines[runner.pace] = _Pipeline(len(self._pipelines) + 1, runner, self._is_tracing)

    def delivered(self, runner: Watched) -> None:
        pipeline, loader = self._pipelines.get(runner.pace), self._stepping.loader
        if pipeline is None:
            return
        if loader is None:
            pipeline.delivered += 1
            self._stop_after(pipeline.delivered)
        elif pipeline not in loader.pipelines:
            loader.pipelines.append(pipeline)

    def follow(self, loader: WatchedLoader, steps: Iterator[_Step]) -> Iterator[_Step]:
        seen = self._loaders.setdefault(loader.pace, _Loader(loader))
        for step in self._stepping.through(seen, steps):
            seen.note_step(loader)
            self._stop_after(seen.delivered)
            yield step

    def _stop_after(self, delivered: int) -> None:
        if self._batches is not None and delivered >= self._batches:
            self._stop()

    def profiles(self) -> list[Profile]:
        """Of those that gave a batch. A loader has the number of its first pipeline."""
        spare_numbers = itertools.count(len(self._pipelines) + 1)
        found = [each.profile() for each in self._pipelines.values() if each.delivered]
        found += (each.profile(spare_numbers) for each in self._loaders.values() if each.delivered)
        return sorted(found, key=lambda profile: profile.number)

    def events(self) -> list[dict[str, Any]]:
        return [
            event
            for each in self._pipelines.values()
            if each.recording is not None
            for event in each.recording.finish(each.number)
        ]
