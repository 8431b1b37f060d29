"""One sample, or a batch viewed as one array."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from .. import _native
from .._base.arrays import DLPACK_CPU, import_array
from .._base.enums import TYPESTR, DALIDataType
from .._base.streams import LEGACY_DEFAULT, stream_handle
from ..errors import BadTypeError, OutOfRangeError
from . import _common

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Tensor(_common.Data[_native.Tensor]):
    """Packed row-major data, which stays valid for as long as it or a view of it is held."""

    _on_gpu: ClassVar[bool]

    def _import(self, array: Any, layout: str | None, stream: int, device_id: int) -> None:
        self._handle = import_array(array, stream)
        _common.accept(self._handle, self._on_gpu, stream, device_id)
        if layout is not None:
            self.set_layout(layout)

    def _as_batch(self) -> _native.Batch:
        return _native.Batch.of([self._handle])

    def _interface(self) -> dict[str, Any]:
        return {
            "shape": self._handle.shape,
            "typestr": TYPESTR[self.dtype],
            "data": (self.data_ptr(), self._handle.is_read_only),
            "strides": None,
            "version": 3,
        }

    def shape(self) -> list[int]:
        return list(self._handle.shape)

    def ndim(self) -> int:
        return len(self._handle.shape)

    def set_layout(self, layout: str | None) -> None:
        self._handle = self._handle.view_as(self._handle.shape, self.dtype, layout or "")

    def source_info(self) -> str:
        """Where the sample came from, such as its file; empty if that is unknown."""
        return self._handle.source_info

    def get_property(self, name: str) -> str | None:
        return {"layout": self.layout(), "source_info": self.source_info()}.get(name)

    def data_ptr(self) -> int:
        """The address. Hold the tensor until work on any stream but the default one is done."""
        self._handle.used_on(LEGACY_DEFAULT)
        return self._handle.address

    def reinterpret(self, new_type: DALIDataType) -> None:
        """Views the bytes as another type of the same size, in place."""
        self._handle = _common.retyped(self._handle, new_type)

    def squeeze(self, dim: int | None = None) -> bool:
        """Removes axis `dim`, or all axes, of extent 1, in place. Returns whether any went."""
        shape, layout = self._handle.shape, self.layout()
        if dim is not None and not -len(shape) <= dim < len(shape):
            raise OutOfRangeError(f"a tensor of {len(shape)} axes has no axis {dim}")
        candidates = range(len(shape)) if dim is None else [dim % len(shape)]
        kept = [axis for axis, extent in enumerate(shape) if extent != 1 or axis not in candidates]
        self._handle = self._handle.view_as(
            [shape[axis] for axis in kept],
            self.dtype,
            "".join(layout[axis] for axis in kept) if layout else "",
        )
        return len(kept) < len(shape)

    def as_cpu(self) -> TensorCPU:
        """The tensor itself if it is in host memory, or else a copy there."""
        if isinstance(self, TensorCPU):
            return self
        return TensorCPU._wrap(self._as_batch().clone(to_host=True).sample(0))

    def __dlpack__(
        self,
        stream: Any = None,
        dl_device: tuple[int, int] | None = None,
        *,
        max_version: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        here = self.__dlpack_device__()
        target = here if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
        if target != here and (target[0] != DLPACK_CPU or copy is False):
            raise BufferError(f"data on DLPack device {here} cannot be shared with {target}")
        must_copy = bool(copy) or target != here
        native = self._handle
        if must_copy:
            native = self._as_batch().clone(to_host=target != here).sample(0)
        native.used_on(stream_handle(stream))
        native.used_on(stream_handle(None))  # where PyTorch computes on what a side stream fetched
        versioned = max_version is not None and max_version[0] >= 1
        return native.to_dlpack(versioned, must_copy)

    def __repr__(self) -> str:
        return _common.describe(
            type(self).__name__,
            str(self.as_cpu().__array__()),
            dtype=self.dtype,
            layout=self.layout(),
            shape=self.shape(),
        )


class TensorCPU(Tensor, _native.BufferExporter):
    """A tensor in host memory. It shares the memory of `array` if that is packed.

    `is_pinned` is a tuning hint of DALI's, and changes nothing.
    """

    _on_gpu = False

    def __init__(self, array: Any, layout: str | None = None, is_pinned: bool = False) -> None:
        self._import(array, layout, LEGACY_DEFAULT, -1)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        return self._interface()

    def as_array(self) -> NDArray[Any]:
        """A NumPy array that shares the tensor's memory."""
        return self.__array__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        import numpy as np

        array = np.asarray(memoryview(self))
        converted = array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))
        if copy is False and converted is not array:
            raise ValueError(f"{self.dtype} data cannot become {dtype} without a copy")
        return converted


class TensorGPU(Tensor):
    """A tensor in GPU memory. It shares the memory of `array` if that is packed.

    The constructor waits until the array is complete on `stream`, or on the default stream.
    """

    _on_gpu = True

    def __init__(
        self, array: Any, layout: str | None = None, device_id: int = -1, *, stream: Any = None
    ) -> None:
        self._import(array, layout, stream_handle(stream), device_id)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {**self._interface(), "stream": None}

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        raise BadTypeError("the tensor is on the GPU; `as_cpu()` copies it to the host")
