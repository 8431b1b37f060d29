"""Batches: samples of one element type, rank and layout, each with its own shape."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .. import _native
from .._base.arrays import import_batch
from .._base.enums import DALIDataType, to_numpy_type
from .._base.streams import LEGACY_DEFAULT, stream_handle
from ..errors import BadTypeError, Error, OutOfRangeError
from . import _common
from ._sample import Tensor, TensorCPU, TensorGPU

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Sample = TypeVar("_Sample", bound=Tensor)
_Self = TypeVar("_Self", bound="TensorList[Any]")

_SAMPLES_SHOWN, _SAMPLES_DRAWN = 4, 8


class TensorList(_common.Data[_native.Batch], Generic[_Sample]):
    """A batch, which stays valid for as long as it or a view of it is held."""

    _sample_class: type[_Sample]

    def _import(self, data: Any, layout: str | None, stream: int, device_id: int) -> None:
        self._handle = import_batch(data, stream)
        if len(self):
            _common.accept(self._handle, self._sample_class._on_gpu, stream, device_id)
        if layout is not None:
            self.set_layout(layout)

    def _as_batch(self) -> _native.Batch:
        return self._handle

    def _packed(self) -> _native.Batch:
        return self._handle if self._handle.is_contiguous else self._handle.clone(to_host=False)

    @classmethod
    def broadcast(cls: type[_Self], tensor: Tensor, num_samples: int) -> _Self:
        """A batch whose samples all share one tensor's memory."""
        self = cls.__new__(cls)
        self._import([tensor] * num_samples, None, LEGACY_DEFAULT, -1)
        return self

    def __len__(self) -> int:
        return len(self._handle)

    def __getitem__(self, i: int) -> _Sample:
        index, size = operator.index(i), len(self)
        if not -size <= index < size:
            raise OutOfRangeError(f"a batch of {size} samples has no sample {index}")
        return self._sample_class._wrap(self._handle.sample(index % size))

    def __iter__(self) -> Iterator[_Sample]:
        return (self[i] for i in range(len(self)))

    def shape(self) -> list[tuple[int, ...]]:
        return self._handle.shapes

    def ndim(self) -> int:
        return self._handle.rank

    def set_layout(self, layout: str | None) -> None:
        self._handle = self._handle.with_layout(layout or "")

    def is_dense_tensor(self) -> bool:
        """Whether all samples have one shape, so that `as_tensor` works."""
        return self._handle.is_uniform

    def as_tensor(self) -> _Sample:
        """Samples of one shape as one tensor, which for a pipeline's output is not a copy."""
        if not (len(self) or self._sample_class._on_gpu or self.dtype == DALIDataType.NO_TYPE):
            return self._empty_tensor()
        batch = self._packed() if self._handle.is_uniform else self._handle
        return self._sample_class._wrap(batch.as_tensor())

    def __dlpack__(self, **options: Any) -> Any:
        """Exports `as_tensor()`."""
        return self.as_tensor().__dlpack__(**options)

    def _empty_tensor(self) -> _Sample:
        import numpy as np

        array = np.empty([0] * (self.ndim() + 1), to_numpy_type(self.dtype))
        layout = self.layout() and "N" + self.layout()
        return self._sample_class._wrap(TensorCPU(array, layout)._handle)

    def as_reshaped_tensor(self, shape: Sequence[int]) -> _Sample:
        """All elements of the batch as one tensor of this shape."""
        return self._sample_class._wrap(self._packed().flattened().view_as(shape, self.dtype, ""))

    def as_strings(self) -> list[str]:
        """The samples of a batch of text, from `fn.decoders.text` or from strings that were fed."""
        if len(self) and not self._handle.is_text:
            raise BadTypeError("the batch is not text; `fn.decoders.text` makes text of bytes")
        return self._handle.strings()

    def as_cpu(self) -> TensorListCPU:
        """The batch itself if it is in host memory, or else a copy there."""
        if isinstance(self, TensorListCPU):
            return self
        return TensorListCPU._wrap(self._handle.clone(to_host=True))

    def data_ptr(self) -> int:
        """The address of the samples, which must lie back to back. See `TensorGPU.data_ptr`."""
        if not self._handle.is_contiguous:
            raise Error("the samples of this batch lie apart, so it has no one address")
        return self[0].data_ptr() if len(self) else 0

    def reinterpret(self, new_type: DALIDataType) -> None:
        """Views the bytes as another type of the same size, in place."""
        self._handle = _native.Batch.of([_common.retyped(t._handle, new_type) for t in self])

    def reset(self) -> None:
        """Lets go of the samples."""
        self._handle = _native.Batch.of([])

    def __repr__(self) -> str:
        more = ["..."] if len(self) > _SAMPLES_SHOWN else []
        shown = [self[i] for i in range(min(len(self), _SAMPLES_SHOWN))]
        values = [str(sample.as_cpu().__array__()).replace("\n", "\n ") for sample in shown]
        if self._handle.is_text:
            values = [repr(sample._as_batch().strings()[0]) for sample in shown]
        shapes = [str(sample._handle.shape) for sample in shown]
        return _common.describe(
            "TensorListGPU" if self._sample_class._on_gpu else "TensorListCPU",
            "[" + ",\n ".join(values + more) + "]",
            dtype=self.dtype,
            layout=self.layout(),
            num_samples=len(self),
            shape="[" + ", ".join(shapes + more) + "]",
        )

    def _repr_html_(self) -> str | None:
        """Notebooks show images, masks, spectrograms and audio this way."""
        from .._base.display.notebook import batch_html
        from .._base.display.values import Value

        count = min(len(self), _SAMPLES_DRAWN)
        samples = (self[i].as_cpu() for i in range(count))
        values = [Value(each.__array__(), each.layout(), each.source_info()) for each in samples]
        name = "TensorListGPU" if self._sample_class._on_gpu else "TensorListCPU"
        return batch_html(f"{name}: {count} of {len(self):,} samples", values)


class TensorListCPU(TensorList[TensorCPU]):
    """A batch in host memory.

    `data` is another batch, a list of samples, or an array whose first axis counts them; its
    memory is shared if it is packed. `is_pinned` is a tuning hint of DALI's, and changes nothing.
    """

    _sample_class = TensorCPU

    def __init__(self, data: Any = (), layout: str | None = None, is_pinned: bool = False) -> None:
        self._import(data, layout, LEGACY_DEFAULT, -1)

    @staticmethod
    def from_dlpack_list(
        list_of_objects: list[Any], layout: str | None = None, contiguous: bool = False
    ) -> TensorListCPU:
        """Shares the samples' memory or, with `contiguous`, has them in one block."""
        batch = TensorListCPU(list(list_of_objects), layout)
        return TensorListCPU._wrap(batch._packed()) if contiguous else batch

    def at(self, i: int) -> NDArray[Any]:
        """A sample as a NumPy array that shares its memory."""
        return self[i].__array__()

    def as_array(self) -> NDArray[Any]:
        """`as_tensor` as a NumPy array."""
        return self.as_tensor().__array__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.as_tensor().__array__(dtype, copy)


class TensorListGPU(TensorList[TensorGPU]):
    """A batch in GPU memory. `data` is as for `TensorListCPU`, and `stream` as for `TensorGPU`."""

    _sample_class = TensorGPU

    def __init__(
        self, data: Any = (), layout: str | None = None, device_id: int = -1, *, stream: Any = None
    ) -> None:
        self._import(data, layout, stream_handle(stream), device_id)

    @staticmethod
    def from_dlpack_list(
        list_of_objects: list[Any],
        layout: str | None = None,
        stream: Any = None,
        contiguous: bool = False,
    ) -> TensorListGPU:
        """Shares the samples' memory or, with `contiguous`, has them in one block."""
        batch = TensorListGPU(list(list_of_objects), layout, stream=stream)
        return TensorListGPU._wrap(batch._packed()) if contiguous else batch

    def at(self, i: int) -> TensorGPU:
        return self[i]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        raise BadTypeError("the batch is on the GPU; `as_cpu()` copies it to the host")


class RelocatedTensorList(TensorListCPU):
    """An output that the script expects on the GPU, and HEADRACE_DEVICE=cpu has put on the host."""

    def at(self, i: int) -> Any:
        return self[i]

    def as_cpu(self) -> TensorListCPU:
        return TensorListCPU._wrap(self._handle)


def wrap_output(batch: _native.Batch, expected_on_gpu: bool) -> TensorListCPU | TensorListGPU:
    if not expected_on_gpu:
        return TensorListCPU._wrap(batch)
    return RelocatedTensorList._wrap(batch) if batch.gpu_id is None else TensorListGPU._wrap(batch)
