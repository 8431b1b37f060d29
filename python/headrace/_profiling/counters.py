"""The sums that src/exec/profiling/counters.h describes. Times are in nanoseconds."""

from __future__ import annotations

from typing import NamedTuple

from .. import _native

# For Profiler.set_detail.
NO_DETAIL, SAMPLED, FULL_DETAIL = range(3)


class TaskCounters(NamedTuple):
    sample_time: int
    read_time: int
    batch_time: int
    gpu_time: int


class StageCounters(NamedTuple):
    elapsed: int
    waited: int
    launch_time: int
    copy_time: int


class EdgeCounters(NamedTuple):
    bytes: int
    largest_batch: int
    largest_sample: int


class NetworkCounters(NamedTuple):
    requests: int = 0
    retries: int = 0
    bytes: int = 0
    time: int = 0


class Counters(NamedTuple):
    tasks: list[TaskCounters]
    stages: list[StageCounters]
    edges: list[EdgeCounters]
    batches: int
    samples: int
    output_time: int
    storage_busy: int
    gpu_busy: int
    decoded_on_host: int
    decoded_by_library: int
    host_bytes: int
    pinned_bytes: int
    gpu_bytes: int
    network: NetworkCounters = NetworkCounters()

    @staticmethod
    def of(profiler: _native.Profiler) -> Counters:
        fields = profiler.total()
        fields["tasks"] = [TaskCounters(**task) for task in fields["tasks"]]
        fields["stages"] = [StageCounters(**stage) for stage in fields["stages"]]
        fields["edges"] = [EdgeCounters(**edge) for edge in fields["edges"]]
        fields["network"] = NetworkCounters(**fields["network"])
        return Counters(**fields)

    def per_batch(self, nanoseconds: float) -> float:
        """In seconds."""
        return nanoseconds / 1e9 / max(self.batches, 1)
