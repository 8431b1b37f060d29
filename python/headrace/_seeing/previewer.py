"""Takes the first samples of one of a script's pipelines, as each operator leaves them."""

import weakref
from collections.abc import Callable

from .. import _native
from ..pipeline._runner import Runner
from .plan import Plan
from .values import Value
from .watching import Watcher

# One sample's value on each edge, or None where it took another branch.
Specimen = list[Value | None]


class Previewer(Watcher):
    def __init__(self, samples: int, pipeline: int | None, stop: Callable[[], None]) -> None:
        self._samples, self._pipeline, self._stop = samples, pipeline, stop
        self._chosen: weakref.ref[Runner] | None = None
        self.count = 0  # of the pipelines that were built
        self.plan: Plan | None = None
        self.specimens: list[Specimen] = []

    def specimens_wanted(self) -> int:
        self.count += 1
        return self._samples if self._pipeline in (None, self.count) else 0

    def delivered(self, runner: Runner) -> None:
        if self._chosen is None and runner.num_specimens:
            self._chosen, self.plan = weakref.ref(runner), Plan.of(runner.engine)
        if self._chosen is not None and self._chosen() is runner:
            self.specimens = [
                [None if tensor is None else Value.of(tensor) for tensor in specimen]
                for specimen in _native.specimens_of(runner.engine)
            ]
        if len(self.specimens) == self._samples:
            self._stop()
