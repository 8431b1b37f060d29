"""From the user's values to native tensors and batches."""

from __future__ import annotations

from typing import Any

import numpy as np

from ... import _native
from ..._base.arrays import import_array
from ..._base.enums import TYPESTR, DALIDataType
from ..._graph.catalog import get_schema
from ..._graph.constants import ScalarConstant
from ..._graph.node import DataNode
from ...errors import BadTypeError, BadValueError
from .. import cache, functions
from ..call import Call
from .context import current_stream, placement
from .dtypes import DType, type_id


def element_type(dtype: Any) -> DALIDataType | None:
    """Enumerations are held as int32, which is what operators take them as."""
    if dtype is None:
        return None
    number = type_id(dtype)
    return number if number in TYPESTR else DALIDataType.INT32


def _is_plain(value: Any) -> bool:
    """Whether it is a Python number or nested lists of them, which have no type of their own."""
    if isinstance(value, list | tuple):
        return not value or _is_plain(value[0])
    return isinstance(value, int | float | range) and not isinstance(value, np.generic)


def _from_plain(value: Any, dtype: DALIDataType | None) -> _native.Tensor:
    if dtype is None:
        return functions.constant(value)
    try:
        return _native.from_buffer(np.array(value, TYPESTR[dtype]))
    except (OverflowError, ValueError) as error:
        raise BadValueError(f"the values do not form an array of {dtype}: {error}") from None


def _on_its_device(schema_name: str, batch: _native.Batch, **arguments: list[Any]) -> _native.Batch:
    where = "cpu" if batch.gpu_id is None else "gpu"
    call = Call(get_schema(schema_name), "conversion", where, [batch], arguments, {}, len(batch))
    return cache.run(call, placement()[1]._replace(device_id=batch.gpu_id))[0]


def padded(batch: _native.Batch) -> _native.Batch:
    return batch if batch.is_uniform else _on_its_device("Pad", batch)


def stacked(batch: _native.Batch) -> _native.Tensor:
    if len(batch) and not batch.is_uniform:
        first, *others = batch.shapes
        other = next(shape for shape in others if shape != first)
        raise BadValueError(
            f"samples of different shapes, such as {first} and {other}, do not form one tensor; "
            "`pad=True` fills a batch's samples with zeros"
        )
    is_scattered = batch.is_uniform and not batch.is_contiguous
    return (batch.clone(to_host=False) if is_scattered else batch).as_tensor()


def _gpu_of(array: Any) -> int | None:
    if isinstance(array, np.ndarray) or not hasattr(type(array), "__dlpack_device__"):
        return None
    return int(array.__dlpack_device__()[1])


def import_tensor(value: Any, dtype: DALIDataType | None = None) -> _native.Tensor:
    """`dtype` is only for values that have none; `converted` changes that of the others."""
    handle = getattr(value, "_handle", None)
    if isinstance(handle, _native.Tensor):
        return handle
    if isinstance(handle, _native.Batch):
        return stacked(handle)
    if isinstance(value, DataNode):
        raise BadTypeError("expected data, got a node of a graph")
    if isinstance(value, DType):
        value = type_id(value)
    if isinstance(value, ScalarConstant):
        return functions.constant(value)
    if _is_plain(value):
        return _from_plain(value, dtype)
    if isinstance(value, list | tuple):
        whole = stacked(import_batch(value, dtype))
        return whole.view_as(whole.shape, whole.dtype, "")
    stream = current_stream(_gpu_of(value))
    tensor = import_array(value, stream)
    if tensor.gpu_id is not None:
        _native.wait_for_stream(tensor.gpu_id, stream)
    return tensor


def import_batch(value: Any, dtype: DALIDataType | None = None) -> _native.Batch:
    handle = getattr(value, "_handle", None)
    if isinstance(handle, _native.Batch):
        return handle
    is_array = hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    if is_array or not hasattr(value, "__iter__"):
        return import_tensor(value).split()
    values = list(value)
    samples = [import_tensor(item, dtype) for item in values]
    if len(types := {sample.dtype for sample in samples}) > 1:
        if dtype is None and _is_plain(values):  # as in [1, 2.5]
            has_floats = DALIDataType.FLOAT in types
            return import_batch(values, DALIDataType.FLOAT if has_floats else DALIDataType.INT64)
        samples = [converted(_native.Batch.of([each]), dtype).sample(0) for each in samples]
    return _native.Batch.of(samples)


def converted(
    batch: _native.Batch,
    dtype: DALIDataType | None = None,
    device: Any = None,
    layout: str | None = None,
    copy: bool = False,
) -> _native.Batch:
    """Copies only what must change, unless `copy` is set."""
    kind, resources = placement(device)
    if len(batch) == 0:
        return batch
    result = batch if kind is None else cache.moved(batch, kind, resources)
    if dtype not in (None, result.dtype):
        result = _on_its_device("Cast", result, dtype=[int(dtype)])
    if copy and result is batch:
        result = batch.clone(to_host=False)
    return result if layout is None else result.with_layout(layout)
