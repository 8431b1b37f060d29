"""The methods of Pipeline that show what it does. They import what they need when called."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

from .. import _native
from .._profiling.counters import Counters
from .._profiling.plan import Plan
from ._attributes import Attributes
from ._runner import Runner
from ._saved import saved_to

if TYPE_CHECKING:
    from .._profiling.stats import Stats


class Inspection(Attributes):
    def _headrace_runner(self) -> Runner:
        raise NotImplementedError

    def explain(self, file: IO[str] | None = None) -> None:
        """Prints the stages as they will run, what is fused, and what misses a fast path."""
        from .._profiling.explain import explain
        from .._profiling.misses import find_misses
        from .._profiling.tables import show

        runner = self._headrace_runner()
        plan = Plan.of(runner.native)
        misses = find_misses(plan, runner.serial_sources)
        show(explain(plan, misses), sys.stdout if file is None else file)

    def save_graph_to_dot_file(
        self,
        filename: Any,
        *,
        show_tensors: bool = False,
        show_ids: bool | None = None,
        use_colors: bool = False,
    ) -> None:
        """Writes the graph as it will run, for Graphviz.

        `show_tensors` gives each output of an operator a node of its own, and `use_colors` each
        device a colour. `show_ids` means nothing, here as in DALI.
        """
        from .._profiling.dot import as_dot

        plan = Plan.of(self._headrace_runner().native)
        saved_to(filename, as_dot(plan, show_tensors, use_colors).encode())

    def stats(self, reset: bool = False) -> Stats:
        """Time, waits and memory by stage and operator, and the bottleneck. It prints as a table.

        The first batch, which warms up, is left out. With `reset`, so are all batches until now
        in later calls.
        """
        from .._profiling.stats import make_stats

        runner = self._headrace_runner()
        profiler = _native.profiler_of(runner.native)
        plan = Plan.of(runner.native)
        stats = make_stats(plan, Counters.of(profiler), runner.pace, runner.serial_sources)
        if reset:
            profiler.reset()
            runner.pace.reset()
        return stats

    @contextmanager
    def record_trace(self, filename: Any) -> Iterator[None]:
        """Writes what each thread and GPU stream does during a `with` block, for Perfetto."""
        from .._profiling.trace import Recording, as_json

        runner = self._headrace_runner()
        recording = Recording(_native.profiler_of(runner.native), runner.pace)
        try:
            yield
        finally:
            saved_to(filename, as_json(recording.finish()))

    def executor_statistics(self) -> dict[str, dict[str, list[int]]]:
        """By operator, the bytes of each output's largest batch and largest sample so far.

        It is empty without `enable_memory_stats`. An output that fusion never stores has 0 bytes.
        Operators share pools, so the reserved sizes repeat the real ones.
        """
        from .._profiling.stats import memory_by_operator

        native = self._headrace_runner().native
        if not self.enable_memory_stats:
            return {}
        return memory_by_operator(Plan.of(native), Counters.of(_native.profiler_of(native)))
