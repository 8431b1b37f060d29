"""Makes NumPy arrays of batches, in the types and shapes that TensorFlow was promised."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from ...errors import BadTypeError, BadValueError, Error
from ...pipeline._runner import Outputs
from ...tensors._batch import TensorList


class Declared(NamedTuple):
    """One output of the pipeline. A sparse one becomes its indices, values and dense shape."""

    dtype: Any
    shape: Any  # a tf.TensorShape
    is_sparse: bool = False


def to_arrays(outputs: Outputs, declared: Sequence[Declared]) -> list[NDArray[Any]]:
    if len(outputs) != len(declared):
        raise BadValueError(f"{len(declared)} type(s) were given for {len(outputs)} output(s)")
    arrays = []
    for i, (batch, wanted) in enumerate(zip(outputs, declared, strict=True)):
        try:
            arrays += _sparse(batch, wanted) if wanted.is_sparse else [_dense(batch, wanted)]
        except Error as error:
            raise type(error)(f"output {i}: {error}") from None
    return arrays


def _typed(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    if (found := tf.as_dtype(array.dtype)) != dtype:
        raise BadTypeError(f"it was declared as {dtype.name}, but the pipeline gave {found.name}")
    return array


def _dense(batch: TensorList[Any], wanted: Declared) -> NDArray[Any]:
    if wanted.dtype == tf.string:
        array = np.array([text.encode() for text in batch.as_strings()], object)
    else:
        array = _typed(batch.as_cpu().as_array(), wanted.dtype)
    return array.reshape(_fitted(array.shape, wanted.shape))


def _fitted(shape: tuple[int, ...], wanted: Any) -> tuple[int, ...]:
    """`shape` without as many axes of extent 1 as `wanted` lacks."""
    if wanted.rank is None:
        return shape
    choices = {
        tuple(extent for axis, extent in enumerate(shape) if axis not in dropped)
        for dropped in itertools.combinations(
            [axis for axis, extent in enumerate(shape) if extent == 1],
            max(len(shape) - wanted.rank, 0),
        )
    }
    fitting = sorted(choice for choice in choices if wanted.is_compatible_with(choice))
    if not fitting:
        raise BadValueError(f"its shape was declared as {wanted}, but the pipeline gave {shape}")
    if len(fitting) > 1:
        raise BadValueError(
            f"its shape was declared as {wanted}, so {shape} could be {fitting[0]} or {fitting[1]}"
        )
    return fitting[0]


def _sparse(batch: TensorList[Any], wanted: Declared) -> list[NDArray[Any]]:
    shapes = np.array(batch.shape(), np.int64)
    indices = [np.argwhere(np.ones((1, *shape), bool)) for shape in shapes]
    for sample, rows in enumerate(indices):
        rows[:, 0] = sample
    values = batch.as_cpu().as_reshaped_tensor([sum(map(len, indices))]).__array__()
    dense_shape = np.array([len(shapes), *shapes.max(axis=0)], np.int64)
    return [np.concatenate(indices), _typed(values, wanted.dtype), dense_shape]
