"""The tf.data graphs that run a pipeline. Each iterator over one gets a copy of its own."""

from __future__ import annotations

import secrets
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from ...errors import Error
from ...pipeline import Pipeline
from ._arrays import Declared, to_arrays
from ._inputs import Feed

Start = Callable[[bytes | None], Pipeline]  # makes a copy, perhaps from a checkpoint

_Held = TypeVar("_Held")

_TENSOR_ALIGNMENT = 64


class _Leases(Generic[_Held]):
    """Holds objects under keys, each for as long as TensorFlow holds the tensor of its key.

    Nothing else says when an iterator is gone, except for generators, which cannot be saved.
    """

    def __init__(self) -> None:
        self.held: dict[int, _Held] = {}

    def lease(self, value: _Held) -> NDArray[np.int64]:
        """The key, in an array that is aligned, so that TensorFlow keeps it and takes no copy."""
        key = secrets.randbits(63)  # one from another process's checkpoint must find nothing
        block = np.full(_TENSOR_ALIGNMENT, key, np.int64)
        array = block[-block.ctypes.data % _TENSOR_ALIGNMENT // block.itemsize :][:1]
        self.held[key] = value
        weakref.finalize(array, self.held.pop, key, None).atexit = False
        return array


def _placeholders(declared: Sequence[Declared]) -> list[NDArray[Any]]:
    return [np.zeros(0, output.dtype.as_numpy_dtype) for output in declared]


def _with_shapes(tensors: Sequence[Any], declared: Sequence[Declared]) -> tuple[Any, ...]:
    for tensor, output in zip(tensors, declared, strict=True):
        tensor.set_shape(output.shape)
    return tuple(tensors)


def _endless() -> Any:
    return tf.data.Dataset.from_tensors(True).repeat()


class _Run:
    """One iterator's pipeline."""

    def __init__(self, pipeline: Pipeline, feeds: Sequence[Feed], declared: Sequence[Declared]):
        self._pipeline, self._feeds, self._declared = pipeline, feeds, declared

    def feed(self, *arrays: Any) -> bool:
        """Starts an iteration on all inputs or on none. Returns whether it is time to `pop`."""
        rest = iter(arrays)
        inputs = {feed.name: feed.take_batch(rest) for feed in self._feeds}
        runner = self._pipeline._headrace_runner()
        has_started = runner.schedule_one(self._pipeline.iter_setup, inputs)
        return not has_started or runner.num_scheduled >= runner.depth

    def pop(self) -> list[Any]:
        """Whether there was another batch, and its arrays."""
        with suppress(StopIteration):
            outputs = self._pipeline.outputs() if self._feeds else self._pipeline.run()
            return [True, *to_arrays(outputs, self._declared)]
        return [False, *_placeholders(self._declared)]


def streamed(start: Start, feeds: Sequence[Feed], declared: Sequence[Declared]) -> Any:
    """Ends with the first input that does. A pipeline lives as long as its iterator."""
    runs = _Leases[_Run]()
    dtypes = [tf.bool, *(output.dtype for output in declared)]

    def begin(_: Any) -> Any:
        return tf.numpy_function(
            lambda: runs.lease(_Run(start(None), feeds, declared)), [], tf.int64
        )

    def elements(key: Any) -> Any:
        def call(method: Callable[..., Any], tensors: Sequence[Any], result: Any) -> Any:
            return tf.numpy_function(
                lambda key, *arrays: method(runs.held[key.item()], *arrays), [key, *tensors], result
            )

        def feed(*batches: Any) -> Any:
            return tf.ensure_shape(call(_Run.feed, tf.nest.flatten(batches), tf.bool), [])

        def pop(_: Any) -> Any:
            return tuple(call(_Run.pop, [], dtypes))

        turns = _endless()
        if feeds:  # once the queue is full, a batch comes out for each that goes in
            inputs = tf.data.Dataset.zip(tuple(each.batches for each in feeds))
            turns = inputs.map(feed).filter(lambda is_full: is_full).concatenate(turns)
        popped = turns.map(pop).take_while(lambda is_batch, *_: tf.ensure_shape(is_batch, []))
        return popped.map(lambda _, *tensors: _with_shapes(tensors, declared))

    return _endless().take(1).map(begin).flat_map(elements)


def resumable(start: Start, declared: Sequence[Declared]) -> Any:
    """An iterator's state has the pipeline's checkpoint, so TensorFlow saves and restores that.

    It stores the state under the names of these data sets, so another chain would not open it.
    """
    pipelines = _Leases[Pipeline]()
    dtypes = [tf.int64, tf.uint8, tf.string, *(output.dtype for output in declared)]

    def advance(key: Any, saved: Any) -> list[Any]:
        # Each step has a new key, so a state that was restored finds no pipeline that has gone on.
        pipeline = pipelines.held.pop(key.item(), None) or start(saved.tobytes() or None)
        try:
            failure, arrays = "", to_arrays(pipeline.run(), declared)
        except Error as error:  # raised here, it would keep the state from going on
            failure, arrays = str(error), _placeholders(declared)
        checkpoint = np.frombuffer(pipeline.checkpoint(), np.uint8)
        return [pipelines.lease(pipeline), checkpoint, failure.encode(errors="replace"), *arrays]

    def step(state: Any, _: Any) -> Any:
        key, saved, *element = tf.numpy_function(advance, state, dtypes, stateful=False)
        return (key, saved), tuple(element)

    def checked(failure: Any, *tensors: Any) -> Any:
        with tf.control_dependencies([tf.debugging.Assert(failure == "", [failure])]):
            return _with_shapes([tf.identity(tensor) for tensor in tensors], declared)

    return _endless().scan((tf.zeros([1], tf.int64), tf.zeros([0], tf.uint8)), step).map(checked)
