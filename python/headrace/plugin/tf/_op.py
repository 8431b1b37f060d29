"""The op, which gives a pipeline's next batches each time that it runs."""

import atexit
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import tensorflow as tf

from ...errors import BadTypeError, BadValueError
from ...pipeline import Pipeline
from ...pipeline._options import queue_sizes
from ._arrays import Declared, to_arrays


def serialize_pipeline(pipeline: Pipeline) -> bytes:
    """The op's `serialized_pipeline`."""
    if not isinstance(pipeline, Pipeline):
        raise BadTypeError(f"`pipeline` must be a Pipeline, not {pipeline!r:.80}")
    return pipeline.serialize()


def _load(serialized: bytes, **options: Any) -> Pipeline:
    pipeline = Pipeline.deserialize(serialized, **options)
    if pipeline.enable_memory_stats:
        atexit.register(lambda: print(pipeline.executor_statistics()))
    return pipeline


# Eager calls with the same arguments are one op to TensorFlow, so they go on where the last ended.
_load_once = functools.cache(_load)


def _declared(
    dtypes: Sequence[Any], shapes: Sequence[Any], sparse: Sequence[bool]
) -> list[Declared]:
    """For each output of the pipeline. An empty shape says nothing."""
    declared: list[Declared] = []
    slot = 0
    while slot < len(dtypes):
        if len(declared) < len(sparse) and sparse[len(declared)]:
            if list(dtypes[slot : slot + 3 : 2]) != [tf.int64] * 2:
                raise BadValueError("a sparse output needs three `dtypes`: int64, its own, int64")
            declared.append(Declared(dtypes[slot + 1], tf.TensorShape(None), is_sparse=True))
            slot += 3
        else:
            shape = tf.TensorShape(shapes[slot] if slot < len(shapes) else None)
            declared.append(Declared(dtypes[slot], shape if shape.rank else tf.TensorShape(None)))
            slot += 1
    return declared


def _raw_op(
    serialized_pipeline: bytes,
    shapes: Sequence[Any],
    dtypes: Sequence[Any],
    num_threads: int = -1,
    device_id: int | None = -1,
    exec_separated: bool = False,
    exec_dynamic: bool | None = False,
    gpu_prefetch_queue_depth: int = 2,
    cpu_prefetch_queue_depth: int = 2,
    sparse: Sequence[bool] = (),
    batch_size: int = -1,
    enable_memory_stats: bool = False,
    name: str | None = None,
) -> list[Any]:
    """A flat list of tensors, in which a sparse output is its indices, values and dense shape."""
    dtypes = list(map(tf.as_dtype, dtypes))
    if not dtypes:
        raise BadValueError("`dtypes` needs a type for each output")
    declared = _declared(dtypes, shapes, sparse)
    first = tf.TensorShape(shapes[0] if shapes else None)
    depth = max(gpu_prefetch_queue_depth, cpu_prefetch_queue_depth if exec_separated else 0)
    pipeline = (_load_once if tf.executing_eagerly() else _load)(
        serialized_pipeline,
        batch_size=batch_size if batch_size != -1 else first.as_list()[0] if first.rank else None,
        num_threads=None if num_threads == -1 else num_threads,
        device_id=None if device_id == -1 else device_id,
        prefetch_queue_depth=depth,
        enable_memory_stats=enable_memory_stats,
    )
    with tf.device("/cpu:0"):
        tensors = tf.numpy_function(
            lambda: to_arrays(pipeline.run(), declared), [], dtypes, name=name or "Dali"
        )
    tensors = tf.nest.flatten(tensors)
    known = [
        shape
        for output in declared
        for shape in ([[None, None], [None], [None]] if output.is_sparse else [output.shape])
    ]
    for tensor, shape in zip(tensors, known, strict=True):
        tensor.set_shape(shape)
    return list(tensors)


def DALIIteratorWrapper(
    pipeline: Pipeline | None = None,
    serialized_pipeline: bytes | None = None,
    sparse: Sequence[bool] = (),
    shapes: Sequence[Any] = (),
    dtypes: Sequence[Any] = (),
    batch_size: int = -1,
    prefetch_queue_depth: int | dict[str, int] = 2,
    exec_dynamic: bool | None = None,
    **kwargs: Any,
) -> list[Any]:
    """Adds an op with a tensor for each output. It runs a copy of the pipeline, on its own options.

    Parameters
    ----------
    pipeline, serialized_pipeline
        One of the two.
    sparse : list of bool
        The outputs whose samples may differ in shape. Each becomes a `tf.SparseTensor`.
    shapes : list of shapes
        With the batch axis. `()` allows any.
    dtypes : list of tf.DType
    batch_size : int
        By default the first extent in `shapes`, or else the pipeline's.
    prefetch_queue_depth : int or dict
    exec_dynamic : bool, optional
        A tuning hint of DALI's.
    **kwargs
        `num_threads`, `device_id`, `name`, and `enable_memory_stats`, which prints them at exit.
    """
    if serialized_pipeline is None:
        serialized_pipeline = serialize_pipeline(pipeline)  # type: ignore[arg-type]
    is_sparse = [i < len(sparse) and sparse[i] for i in range(len(dtypes))]
    flat_dtypes, flat_shapes = [], []
    for i, dtype in enumerate(dtypes):
        shape = shapes[i] if i < len(shapes) else None
        if is_sparse[i]:  # its shape serves only to give the batch size
            flat_dtypes += [tf.int64, dtype, tf.int64]
            flat_shapes += [shape if isinstance(shape, Iterable | None) else [shape], None, None]
        else:
            flat_dtypes.append(dtype)
            flat_shapes.append(shape)
    tensors = iter(
        _raw_op(
            serialized_pipeline,
            flat_shapes,
            flat_dtypes,
            gpu_prefetch_queue_depth=max(queue_sizes(prefetch_queue_depth)),
            sparse=is_sparse,
            batch_size=batch_size,
            **kwargs,
        )
    )
    return [
        tf.SparseTensor(next(tensors), next(tensors), next(tensors)) if flag else next(tensors)
        for flag in is_sparse
    ]


def DALIIterator() -> Callable[..., list[Any]]:
    """Returns `DALIIteratorWrapper`."""
    return DALIIteratorWrapper


def DALIRawIterator() -> Callable[..., list[Any]]:
    """Returns the op beneath that. It takes a serialized pipeline, and gives only dense tensors."""
    return _raw_op
