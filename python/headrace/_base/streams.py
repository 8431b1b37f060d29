"""CUDA streams and pointers, in the forms that frameworks give them."""

import operator
from typing import Any

from ..errors import BadTypeError

LEGACY_DEFAULT = 0  # the native module's number for it

# The numbers that DLPack and the CUDA array interface give to streams that have no handle.
DLPACK_NO_SYNC = -1
DLPACK_LEGACY_DEFAULT = 1
DLPACK_PER_THREAD = 2


class CUDAStream:
    """Wraps the handle of a CUDA stream."""

    def __init__(self, ptr: int = 0) -> None:
        self._ptr = ptr

    @property
    def ptr(self) -> int:
        return self._ptr


def address_of(pointer: Any) -> int:
    """The number in an integer or a `ctypes.c_void_p`."""
    value = getattr(pointer, "value", pointer)
    try:
        return 0 if value is None else operator.index(value)
    except TypeError:
        raise BadTypeError(
            f"expected an address or a ctypes.c_void_p, got {type(pointer).__name__}"
        ) from None


def stream_handle(stream: Any) -> int:
    """The handle of a stream of PyTorch, CuPy, Numba or cuda.core, or one given as a number.

    Without one, it is the legacy default stream. That also stands in for the per-thread default
    stream, with which it synchronises, and which workers could not name.
    """
    if stream is None:
        return LEGACY_DEFAULT
    if hasattr(stream, "__cuda_stream__"):
        protocol = stream.__cuda_stream__
        stream = (protocol() if callable(protocol) else protocol)[1]
    for attribute in ("cuda_stream", "ptr", "handle"):
        stream = getattr(stream, attribute, stream)
    try:
        handle = address_of(stream)
    except BadTypeError:
        raise BadTypeError(f"expected a CUDA stream, got {type(stream).__name__}") from None
    if handle in (DLPACK_NO_SYNC, DLPACK_LEGACY_DEFAULT, DLPACK_PER_THREAD):
        return LEGACY_DEFAULT
    return handle
