"""Takes the first samples of one of a script's pipelines, as each operator leaves them."""

import weakref
from collections.abc import Callable

from ... import _native
from ..._base.display.values import Value
from ..._profiling.plan import Plan
from ..._profiling.watching import Watched, Watcher
from ...tensors._sample import TensorCPU

# One sample's value on each edge, or None where it took another branch.
CapturedSample = list[Value | None]


def _shown(tensor: _native.Tensor) -> Value:
    return Value(TensorCPU._wrap(tensor).__array__(), tensor.layout, tensor.source_info)


class Previewer(Watcher):
    def __init__(self, samples: int, pipeline: int | None, stop: Callable[[], None]) -> None:
        self._samples, self._pipeline, self._stop = samples, pipeline, stop
        self._chosen: weakref.ref[Watched] | None = None
        self.count = 0  # of the pipelines that were built
        self.plan: Plan | None = None
        self.captures: list[CapturedSample] = []

    def samples_wanted(self) -> int:
        self.count += 1
        return self._samples if self._pipeline in (None, self.count) else 0

    def delivered(self, runner: Watched) -> None:
        if self._chosen is None and runner.num_captured:
            self._chosen, self.plan = weakref.ref(runner), Plan.of(runner.native)
        if self._chosen is not None and self._chosen() is runner:
            self.captures = [
                [None if tensor is None else _shown(tensor) for tensor in captured]
                for captured in _native.captured_samples_of(runner.native)
            ]
        if len(self.captures) == self._samples:
            self._stop()
