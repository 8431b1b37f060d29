"""Iterators with the interface of CLU's `PeekableDatasetIterator`."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
from jax.sharding import Sharding

from ...errors import BadValueError
from ...pipeline import Pipeline
from ..base_iterator import LastBatchPolicy
from ._decorator import iterator_factory
from ._iterator import DALIGenericIterator

__all__ = ["DALIGenericPeekableIterator", "peekable_data_iterator"]

_Step = dict[str, jax.Array]


class DALIGenericPeekableIterator(DALIGenericIterator):
    """A `DALIGenericIterator` that can show its next step. Shapes and types must not change."""

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
        sharding: Sharding | None = None,
        pmap_compatible: bool | None = None,
    ) -> None:
        super().__init__(
            pipelines,
            output_map,
            size,
            reader_name,
            auto_reset,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
            sharding,
            pmap_compatible,
        )
        self.__lock = threading.RLock()
        self.__peeker = ThreadPoolExecutor(1, "headrace-peek")
        self.__specs: dict[str, tuple[Any, tuple[int, ...]]] = {}
        self.__before_peek: list[bytes] | None = None

    def __next__(self) -> _Step:
        with self.__lock:
            return self.__checked(super().__next__())

    def __checked(self, step: _Step) -> _Step:
        for name, array in step.items():
            dtype, shape = self.__specs.setdefault(name, (array.dtype, array.shape))
            if (dtype, shape) != (array.dtype, array.shape):
                raise BadValueError(
                    f'output "{name}" of a peekable iterator changed from {dtype} {shape} '
                    f"to {array.dtype} {array.shape}"
                )
        return step

    def peek(self) -> _Step:
        """The step that `next` will return."""
        with self.__lock:
            if self._first_batch is None:
                can_save = all(pipe._headrace.options.enable_checkpointing for pipe in self._pipes)
                self.__before_peek = super().checkpoints() if can_save else None
                self._first_batch = self.__checked(super().__next__())
            step: _Step = self._first_batch
            return step

    def peek_async(self) -> Future[_Step]:
        """`peek` on another thread. Take its result before the next call of `next`."""
        return self.__peeker.submit(self.peek)

    def checkpoints(self) -> list[bytes]:
        """A step that was only peeked at comes again."""
        with self.__lock:
            if self._first_batch is not None and self.__before_peek is not None:
                return self.__before_peek
            return super().checkpoints()

    @property
    def element_spec(self) -> dict[str, Any]:
        """CLU's `ArraySpec` for each output."""
        from clu.data.dataset_iterator import ArraySpec

        if not self.__specs:
            self.peek()
        return {name: ArraySpec(*spec) for name, spec in self.__specs.items()}

    @property
    def is_nonpadding(self) -> Any:
        """Which samples of the step last taken or peeked at lie within their reader's shard."""
        if not self._reader_name:
            raise BadValueError("`is_nonpadding` needs a `reader_name`")
        if not self.__specs:
            self.peek()
        places = np.arange(self._counter - self.batch_size, self._counter)
        masks = [places < size for size in self._shard_sizes_per_gpu_initial[self._shards_id]]
        if self._sharding is None:
            return np.concatenate(masks)
        distribute: Any = jax.make_array_from_process_local_data
        return distribute(self._sharding, np.concatenate(masks))


def peekable_data_iterator(
    pipeline_fn: Callable[..., Any] | None = None,
    output_map: Sequence[str] = (),
    size: int = -1,
    reader_name: str | None = None,
    auto_reset: bool | str | None = False,
    last_batch_padded: bool = False,
    last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
    prepare_first_batch: bool = True,
    sharding: Sharding | None = None,
    devices: Sequence[Any] | None = None,
    pmap_compatible: bool | None = None,
) -> Any:
    """`data_iterator` for a `DALIGenericPeekableIterator`."""
    return iterator_factory(
        DALIGenericPeekableIterator,
        pipeline_fn,
        sharding,
        devices,
        output_map=output_map,
        size=size,
        reader_name=reader_name,
        auto_reset=auto_reset,
        last_batch_padded=last_batch_padded,
        last_batch_policy=last_batch_policy,
        prepare_first_batch=prepare_first_batch,
        pmap_compatible=pmap_compatible,
    )
