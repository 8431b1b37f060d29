"""What samples and batches do alike."""

import os
from typing import Any

from .. import _native
from .._enums import DALIDataType, element_size
from .._streams import address_of, stream_handle
from ..errors import BadTypeError, BadValueError


def accept(data: _native.Tensor | _native.Batch, on_gpu: bool, stream: int, device_id: int) -> None:
    """Checks imported data against its wrapper, and waits until it is complete on every stream."""
    if (data.gpu_id is not None) != on_gpu:
        found, wanted = ("host", "GPU") if on_gpu else ("GPU", "host")
        raise BadTypeError(f"expected data in {wanted} memory, got data in {found} memory")
    if data.gpu_id is not None:
        if device_id >= 0 and device_id != data.gpu_id:
            raise BadValueError(f"`device_id` is {device_id}, but the data is on GPU {data.gpu_id}")
        _native.wait_for_stream(data.gpu_id, stream)


def copy_out(batch: _native.Batch, pointer: Any, stream: Any, non_blocking: bool) -> None:
    # Asking where a pointer is starts CUDA, which plain CPU programs must be spared.
    may_be_gpu = (
        batch.gpu_id is not None or stream is not None or os.environ.get("HEADRACE_DEVICE") == "cpu"
    )
    batch.copy_to(address_of(pointer), may_be_gpu, stream_handle(stream), not non_blocking)


def retyped(tensor: _native.Tensor, dtype: DALIDataType) -> _native.Tensor:
    old = DALIDataType(tensor.dtype)
    if element_size(dtype) != element_size(old):
        raise BadValueError(f"{old} cannot be reinterpreted as {dtype}, whose size differs")
    return tensor.view_as(tensor.shape, dtype, tensor.layout)


def describe(name: str, values: str, **fields: object) -> str:
    lines = [values, *(f"{key}={value}" for key, value in fields.items() if value != "")]
    return f"{name}(\n" + ",\n".join("    " + line.replace("\n", "\n    ") for line in lines) + ")"
