"""What samples and batches do alike."""

from abc import abstractmethod
from typing import Any, Generic, TypeVar

from .. import _native
from .._base.arrays import DLPACK_CPU, DLPACK_CUDA
from .._base.devices import cpu_is_forced
from .._base.enums import DALIDataType, element_size
from .._base.streams import address_of, stream_handle
from ..errors import BadTypeError, BadValueError

_Handle = TypeVar("_Handle", _native.Tensor, _native.Batch)
_Self = TypeVar("_Self", bound="Data[Any]")


class Data(Generic[_Handle]):
    _handle: _Handle

    @classmethod
    def _wrap(cls: type[_Self], handle: _Handle) -> _Self:
        self = cls.__new__(cls)
        self._handle = handle
        return self

    @abstractmethod
    def _as_batch(self) -> _native.Batch: ...

    @property
    def dtype(self) -> DALIDataType:
        return DALIDataType(self._handle.dtype)

    @property
    def stream(self) -> None:
        """There is no stream to wait for: the data is complete."""
        return None

    def layout(self) -> str:
        return self._handle.layout

    def device_id(self) -> int | None:
        """The GPU that holds the data, or None."""
        return self._handle.gpu_id

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu_id = self._handle.gpu_id
        return (DLPACK_CPU, 0) if gpu_id is None else (DLPACK_CUDA, gpu_id)

    def copy_to_external(
        self,
        ptr: Any,
        cuda_stream: Any = None,
        non_blocking: bool = False,
        use_copy_kernel: bool = False,
    ) -> None:
        """Packs the data at an address, in the order of `cuda_stream` or the default stream.

        `use_copy_kernel` is a tuning hint of DALI's, and changes nothing.
        """
        # Asking where a pointer is starts CUDA, which plain CPU programs must be spared.
        may_be_gpu = self._handle.gpu_id is not None or cuda_stream is not None or cpu_is_forced()
        stream = stream_handle(cuda_stream)
        self._as_batch().copy_to(address_of(ptr), may_be_gpu, stream, not non_blocking)


def accept(data: _native.Tensor | _native.Batch, on_gpu: bool, stream: int, device_id: int) -> None:
    """Checks imported data against its wrapper, and waits until it is complete on every stream."""
    if (data.gpu_id is not None) != on_gpu:
        found, wanted = ("host", "GPU") if on_gpu else ("GPU", "host")
        raise BadTypeError(f"expected data in {wanted} memory, got data in {found} memory")
    if data.gpu_id is not None:
        if device_id >= 0 and device_id != data.gpu_id:
            raise BadValueError(f"`device_id` is {device_id}, but the data is on GPU {data.gpu_id}")
        _native.wait_for_stream(data.gpu_id, stream)


def retyped(tensor: _native.Tensor, dtype: DALIDataType) -> _native.Tensor:
    old = DALIDataType(tensor.dtype)
    if element_size(dtype) != element_size(old):
        raise BadValueError(f"{old} cannot be reinterpreted as {dtype}, whose size differs")
    return tensor.view_as(tensor.shape, dtype, tensor.layout)


def describe(name: str, values: str, **fields: object) -> str:
    lines = [values, *(f"{key}={value}" for key, value in fields.items() if value != "")]
    return f"{name}(\n" + ",\n".join("    " + line.replace("\n", "\n    ") for line in lines) + ")"
