"""Tensor and Batch."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, NoReturn, TypeVar

from ... import _native
from ..._base.enums import DALIDataType
from ..._base.missing import not_built
from ...errors import BadTypeError, BadValueError, OutOfRangeError
from ...tensors._batch import wrap_output
from ...tensors._sample import TensorCPU, TensorGPU
from .. import cache, functions
from ..call import Call
from ..expressions import operator_methods
from .context import current_stream, placement
from .devices import Device
from .dtypes import DType
from .importing import converted, element_type, import_batch, import_tensor, padded
from .indexing import subscript

if TYPE_CHECKING:
    import torch
    from numpy.typing import NDArray

_Handle = TypeVar("_Handle", _native.Tensor, _native.Batch)
_Self = TypeVar("_Self", bound="_Data[Any]")


class _Data(Generic[_Handle]):
    """What tensors and batches do alike. Their arithmetic is added below."""

    _handle: _Handle

    @classmethod
    def _wrap(cls: type[_Self], handle: _Handle) -> _Self:
        self = cls.__new__(cls)
        self._handle = handle
        return self

    @property
    def dtype(self) -> DType:
        return DType.from_type_id(self._handle.dtype)

    @property
    def layout(self) -> str | None:
        """A letter for each axis of a sample, or None."""
        return self._handle.layout or None

    @property
    def device(self) -> Device:
        gpu_id = self._handle.gpu_id
        return Device("cpu") if gpu_id is None else Device("gpu", gpu_id)

    def to_device(self: _Self, device: Any, force_copy: bool = False) -> _Self:
        """Shares the memory if it is there already, unless `force_copy` is set."""
        return type(self)(self, device=device, copy=force_copy)  # type: ignore[call-arg]

    def cpu(self: _Self) -> _Self:
        return self if self._handle.gpu_id is None else self.to_device("cpu")

    def gpu(self: _Self, index: int | None = None) -> _Self:
        return self.to_device("gpu" if index is None else Device("gpu", index))

    def evaluate(self: _Self) -> _Self:
        """Not needed: every call returns complete results."""
        return self


def _refuse_pending(invocation_result: Any) -> None:
    if invocation_result is not None:
        raise not_built("deferred calls (`invocation_result`)")


class Tensor(_Data[_native.Tensor]):
    """One sample, on the host or on a GPU. `tensor` and `as_tensor` describe the arguments."""

    def __init__(
        self,
        data: Any = None,
        dtype: Any = None,
        device: Any = None,
        layout: str | None = None,
        batch: Batch | None = None,
        index_in_batch: int | None = None,
        invocation_result: None = None,
        copy: bool = False,
    ) -> None:
        _refuse_pending(invocation_result)
        if batch is not None:
            data = batch.select(index_in_batch)
        if data is None:
            raise BadValueError("a tensor needs data")
        wanted = element_type(dtype)
        alone = _native.Batch.of([import_tensor(data, wanted)])
        self._handle = converted(alone, wanted, device, layout, copy).sample(0)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._handle.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.bytes

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise BadValueError(f"a tensor of shape {self.shape} is not one number")
        return self.cpu().__array__().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __getitem__(self, key: Any) -> Tensor:
        """Indexes as NumPy would, into a copy. Integers, also in slices, may be tensors."""
        return Tensor._wrap(subscript(_native.Batch.of([self._handle]), key).sample(0))

    def __iter__(self) -> Iterator[Tensor]:
        return iter(Batch._wrap(self._handle.split()))

    def _plain(self) -> TensorCPU | TensorGPU:
        return (TensorCPU if self._handle.gpu_id is None else TensorGPU)._wrap(self._handle)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self._handle.gpu_id is not None:
            raise BadTypeError("the tensor is on the GPU; `cpu()` copies it to the host")
        return self._plain().__array__(dtype, copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        plain = self._plain()
        if not isinstance(plain, TensorGPU):
            raise AttributeError("a tensor on the host has no __cuda_array_interface__")
        return plain.__cuda_array_interface__

    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any:
        return self._plain().__dlpack__(*args, **kwargs)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._plain().__dlpack_device__()

    def torch(self, copy: bool = False) -> torch.Tensor:
        """As a PyTorch tensor on the same device. It shares the memory, unless `copy` is set."""
        from ...tensors._torch import share  # PyTorch is optional

        shared = share(self._handle)
        # PyTorch has no read-only tensors, and a write to such memory might crash.
        return shared.clone() if copy or self._handle.is_read_only else shared

    def __repr__(self) -> str:
        return f"Tensor({repr(self._plain()).partition('(')[2][:-1]},\n    device={self.device})"


class _Slicer:
    def __init__(self, handle: _native.Batch) -> None:
        self._batch = handle

    def __getitem__(self, key: Any) -> Batch:
        return Batch._wrap(subscript(self._batch, key))


class _Samples(Sequence[Tensor]):
    """A batch's tensors. A slice or a list of indices gives another such sequence."""

    def __init__(self, handle: _native.Batch, dtype: DType) -> None:
        self._handle, self._dtype = handle, dtype

    def __len__(self) -> int:
        return len(self._handle)

    def _sample(self, index: Any) -> _native.Tensor:
        number, size = operator.index(index), len(self)
        if not -size <= number < size:
            raise OutOfRangeError(f"a batch of {size} samples has no sample {number}")
        return self._handle.sample(number % size)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            key = range(len(self))[key]
        if isinstance(key, Sequence):
            return _Samples(_native.Batch.of([self._sample(index) for index in key]), self._dtype)
        return Tensor._wrap(self._sample(key))

    select = __getitem__

    def tolist(self) -> list[Tensor]:
        return list(self)

    def as_batch(self, copy: bool = False) -> Batch:
        return Batch(self, self._dtype, copy=copy)


class Batch(_Data[_native.Batch]):
    """Samples of one type, rank and layout. `batch` and `as_batch` describe the arguments."""

    __array_ufunc__ = None  # NumPy leaves `array * batch` to the batch
    _empty_dtype = DALIDataType.NO_TYPE  # where no sample shows it

    def __init__(
        self,
        tensors: Any = None,
        dtype: Any = None,
        device: Any = None,
        layout: str | None = None,
        invocation_result: None = None,
        copy: bool = False,
    ) -> None:
        _refuse_pending(invocation_result)
        if tensors is None:
            raise BadValueError("a batch needs tensors")
        wanted = element_type(dtype)
        self._handle = converted(import_batch(tensors, wanted), wanted, device, layout, copy)
        if len(self._handle) == 0:
            if wanted is None:
                raise BadValueError("an empty batch needs a `dtype`")
            self._empty_dtype = wanted

    @staticmethod
    def broadcast(sample: Any, batch_size: int, device: Any = None, dtype: Any = None) -> Batch:
        """A batch whose samples all share one tensor's memory."""
        one = Tensor(sample, dtype, device)
        return Batch([one] * batch_size, one.dtype)

    @property
    def dtype(self) -> DType:
        return super().dtype if self.batch_size else DType.from_type_id(self._empty_dtype)

    @property
    def batch_size(self) -> int:
        return len(self._handle)

    @property
    def shape(self) -> list[tuple[int, ...]]:
        """That of each sample."""
        return self._handle.shapes

    @property
    def ndim(self) -> int:
        """That of a sample."""
        return self._handle.rank

    @property
    def tensors(self) -> _Samples:
        return _Samples(self._handle, self.dtype)

    @property
    def slice(self) -> _Slicer:
        """`batch.slice[...]` indexes each sample. Integers, also in slices, may be batches."""
        return _Slicer(self._handle)

    def select(self, sample_range: Any) -> Any:
        """The tensor for an index, or the batch for a slice or a list. Nothing is copied."""
        if sample_range is ...:
            return self
        chosen = self.tensors[sample_range]
        return chosen if isinstance(chosen, Tensor) else chosen.as_batch()

    def torch(self, copy: bool | None = None, pad: bool = False) -> torch.Tensor:
        """As one PyTorch tensor, whose first axis counts the samples.

        With `pad`, zeros fill the samples up to one shape. By default the data is copied only if
        it is not one block; `copy=False` makes that an error.
        """
        is_block = self._handle.is_uniform and self._handle.is_contiguous
        if copy is False and not is_block:
            raise BadValueError("`copy` is False, but the batch's samples are not one block")
        return as_tensor(self, pad=pad).torch(copy=bool(copy) and is_block)

    def __iter__(self) -> Iterator[Tensor]:
        return (Tensor._wrap(self._handle.sample(i)) for i in range(self.batch_size))

    def __bool__(self) -> NoReturn:
        raise BadTypeError("a batch is neither true nor false; look at its tensors one by one")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return as_tensor(self).__array__(dtype, copy)

    def __repr__(self) -> str:
        plain = repr(wrap_output(self._handle, self._handle.gpu_id is not None))
        return f"Batch({plain.partition('(')[2][:-1]},\n    device={self.device})"


def _with_one_shape(data: Any) -> Any:
    handle = getattr(data, "_handle", None)
    return Batch._wrap(padded(handle)) if isinstance(handle, _native.Batch) else data


def tensor(
    data: Any, dtype: Any = None, device: Any = None, layout: str | None = None, pad: bool = False
) -> Tensor:
    """A tensor with a copy of `data`: numbers, any library's array, or a batch of one shape.

    Python's integers become int32 and its floats float32; arrays keep their type and device. With
    `pad`, a batch may have several shapes, and zeros fill its samples up to the greatest extents.
    """
    return Tensor(_with_one_shape(data) if pad else data, dtype, device, layout, copy=True)


DType._make_tensor = tensor


def as_tensor(
    data: Any, dtype: Any = None, device: Any = None, layout: str | None = None, pad: bool = False
) -> Tensor:
    """As `tensor`, but shares the memory of `data` where it can."""
    return Tensor(_with_one_shape(data) if pad else data, dtype, device, layout)


def batch(tensors: Any, dtype: Any = None, device: Any = None, layout: str | None = None) -> Batch:
    """A batch with copies of `tensors`: a batch, a list of samples, or an array that stacks them.

    `layout` is that of a sample.
    """
    return Batch(tensors, dtype, device, layout, copy=True)


def as_batch(
    tensors: Any, dtype: Any = None, device: Any = None, layout: str | None = None
) -> Batch:
    """As `batch`, but shares the samples' memory where it can."""
    return Batch(tensors, dtype, device, layout)


def operand(display_name: str, index: int, value: Any) -> functions.Data:
    if isinstance(handle := getattr(value, "_handle", None), functions.Data):
        return handle
    try:
        return import_tensor(value)
    except (BadTypeError, BadValueError) as error:
        raise type(error)(f"{display_name}: input {index}: {error}") from None


def wrap(call: Call, outputs: list[_native.Batch], is_batch: bool) -> list[Any]:
    if call.device != "cpu":
        for output in outputs:
            output.used_on(current_stream(output.gpu_id))
    return [Batch._wrap(each) if is_batch else Tensor._wrap(each.sample(0)) for each in outputs]


def apply(function: str, display_name: str, *values: Any) -> Any:
    operands = [operand(display_name, i, value) for i, value in enumerate(values)]
    call, is_batch = functions.arithmetic_call(function, display_name, operands)
    return wrap(call, cache.run(call, placement()[1]), is_batch)[0]


for _name, _method in operator_methods(apply).items():
    setattr(_Data, _name, _method)
