"""DALI's private names that other people's programs use, in terms of our own state.

Scripts subclass the iterators to replace `reset` or `__next__`, and drive pipelines by hand.
"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from operator import attrgetter
from typing import Any


class _Shown:
    """Shows an attribute, unless a subclass has put something of its own under this name."""

    def __init__(self, path: str) -> None:
        self._get = attrgetter(path)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self._get(instance)


class _ShardField:
    """A list of the iterator's `Shards`, as the array that scripts compute with."""

    def __init__(self, field: str) -> None:
        self._field = field

    def __get__(self, iterator: Any, owner: type | None = None) -> Any:
        import numpy as np

        if iterator is None:
            return self
        if iterator._headrace_shards is None:
            raise AttributeError("only an iterator with a `reader_name` knows of shards")
        return np.array(getattr(iterator._headrace_shards, self._field), np.int64)

    def __set__(self, iterator: Any, values: Any) -> None:
        setattr(iterator._headrace_shards, self._field, [int(value) for value in values])


class PipelineNames:
    _max_batch_size = _Shown("max_batch_size")
    _num_threads = _Shown("num_threads")
    _device_id = _Shown("device_id")
    _seed = _Shown("seed")
    _prefetch_queue_depth = _Shown("prefetch_queue_depth")
    _enable_checkpointing = _Shown("_headrace.options.enable_checkpointing")
    _built = _Shown("_headrace_is_built")

    def _prefetch(self: Any) -> None:
        """Fills the queue. Scripts call this for each step, so it never goes past the depth."""
        self._headrace_runner().fill_queue(self.iter_setup)

    def _run_once(self: Any) -> None:
        self._headrace_runner().schedule_one(self.iter_setup, {})

    def _outputs(self: Any, cuda_stream: Any = None) -> Any:
        return self.outputs(cuda_stream)

    def _check_api_type_scope(self, api_type: Any) -> AbstractContextManager[None]:
        return nullcontext()


class IteratorNames:
    _shards_id = _ShardField("ids")
    _counter_per_gpu = _ShardField("ahead")
    _shard_sizes_per_gpu = _ShardField("sizes_by_rank")
    _shard_sizes_per_gpu_initial = _ShardField("sizes")

    _first_batch: Any = None  # a step that a subclass took early, and which comes next

    def _get_outputs(self: Any) -> list[Any]:
        """Each pipeline's next batches. The caller then schedules, and counts the step."""
        self._headrace_start()
        if 0 < self._size <= self._counter or any(pipe.empty() for pipe in self._pipes):
            self._end_iteration()
        return [pipe.share_outputs() for pipe in self._pipes]

    def _schedule_runs(self: Any, release_outputs: bool = True) -> None:
        for pipe in self._pipes:
            pipe.schedule_run()

    def _advance_and_check_drop_last(
        self: Any, dry_run: bool = False, end_iteration: bool = True
    ) -> bool:
        """Counts a step, and says whether the policy drops it."""
        counter = self._counter + self._headrace_stride
        is_dropped: bool = self._last_batch_policy.name == "DROP" and counter > self._size
        if not dry_run:
            self._counter = counter
            if is_dropped and end_iteration:
                self._end_iteration()
        return is_dropped

    def _remove_padded(self: Any) -> tuple[Any, Any]:
        """Whether each pipeline's batch of the step just counted is cut, and to what length."""
        if self._last_batch_policy.name != "PARTIAL":
            return False, -1
        past_end = self._counter - self._shard_sizes_per_gpu_initial[self._shards_id]
        return past_end > 0, self.batch_size - past_end

    def _end_iteration(self: Any) -> None:
        if self._auto_reset == "yes":
            self.reset()
        raise StopIteration
