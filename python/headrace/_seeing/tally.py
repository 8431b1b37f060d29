"""The engine's sums, as src/exec/tally.h describes them. Times are in nanoseconds."""

from __future__ import annotations

from typing import NamedTuple

from .. import _native

# For Meter.set_detail.
NO_DETAIL, SAMPLED, FULL_DETAIL = range(3)


class TaskTally(NamedTuple):
    sample_time: int
    read_time: int
    batch_time: int
    gpu_time: int


class StageTally(NamedTuple):
    elapsed: int
    waited: int
    launch_time: int
    copy_time: int


class EdgeTally(NamedTuple):
    bytes: int
    largest_batch: int
    largest_sample: int


class Tally(NamedTuple):
    tasks: list[TaskTally]
    stages: list[StageTally]
    edges: list[EdgeTally]
    batches: int
    samples: int
    output_time: int
    storage_busy: int
    gpu_busy: int
    decoded_on_host: int
    decoded_by_libjpeg: int
    host_bytes: int
    pinned_bytes: int
    gpu_bytes: int

    @staticmethod
    def of(meter: _native.Meter) -> Tally:
        tasks, stages, edges, *others = meter.total()
        return Tally(
            [*map(TaskTally._make, tasks)],
            [*map(StageTally._make, stages)],
            [*map(EdgeTally._make, edges)],
            *others,
        )

    def per_batch(self, nanoseconds: float) -> float:
        """In seconds."""
        return nanoseconds / 1e9 / max(self.batches, 1)
