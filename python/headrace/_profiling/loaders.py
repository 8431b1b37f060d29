"""The statistics of a loader of a PyTorch data set: of its Python part and all its pipelines."""

from collections.abc import Sequence
from typing import Any

from .._base.text import duration
from .counters import Counters
from .diagnosis import Diagnosis, diagnose_consumer, more_cores
from .plan import Plan
from .stats import Stats, make_stats
from .watching import WatchedLoader

# The loader's names for a pipeline's arguments.
_ARGUMENTS = {
    "`num_threads`": "`num_workers`",
    "`prefetch_queue_depth`": "`prefetch_factor`",
    'device="mixed"': 'device="cuda"',
}

_SUMS = ("decoded_on_cpu", "decoded_by_libjpeg", "host_bytes", "pinned_bytes", "gpu_bytes")


def loader_stats(
    loader: WatchedLoader, batches: int, pipelines: Sequence[tuple[Plan, Counters]]
) -> Stats:
    pace = loader.pace
    parts = [make_stats(plan, counters, pace, ()) for plan, counters in pipelines]
    step, waiting, sources = map(pace.per_step, (pace.elapsed, pace.waiting, pace.in_sources))
    each_batch = loader.num_samples / batches
    sums: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in _SUMS}
    return Stats(
        *_diagnose(loader, parts),
        batches=pace.steps,
        samples=round(each_batch * pace.steps),
        samples_per_second=each_batch / step if step else 0.0,
        step_seconds=step,
        waiting_seconds=waiting,
        source_seconds=sources,
        stages=[stage for part in parts for stage in part.stages],
        **sums,
    )


def _diagnose(loader: WatchedLoader, parts: Sequence[Stats]) -> Diagnosis:
    pace = loader.pace
    if found := diagnose_consumer(pace):
        return found
    if parts and pace.waiting >= pace.in_sources:
        busiest = max(parts, key=lambda part: sum(stage.seconds for stage in part.stages))
        sentence = busiest.diagnosis
        for theirs, ours in _ARGUMENTS.items():
            sentence = sentence.replace(theirs, ours)
        return Diagnosis(busiest.bottleneck, sentence)

    cures = ["make what is off the fast path native"] if loader.python_parts() else []
    cures.append(more_cores(loader.num_workers, "num_workers"))
    return Diagnosis(
        "python",
        "Python is the bottleneck: each step waits "
        f"{duration(pace.per_step(pace.in_sources + pace.waiting))} for the data set and its "
        f"transforms; {', or '.join(cures)}.",
    )
