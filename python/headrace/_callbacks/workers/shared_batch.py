"""What a source returned, laid out in a block of memory from which its arrays are used in place.

A table of sizes comes first, then a pickle, then the arrays that the pickle refers to.
"""

import pickle
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..._base.arrays import to_numpy
from ..._base.strings import unpack_strings
from ...errors import BadTypeError
from ...tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

_ALIGNMENT = 64


class _WithLayout:
    """Unpickles as a TensorCPU."""

    def __init__(self, tensor: TensorCPU) -> None:
        self._arguments = (np.asarray(tensor), tensor.layout())

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorCPU, self._arguments


def to_host_arrays(data: Any) -> Any:
    """Keeps the nesting of lists, and strings, and makes packed NumPy arrays of all else."""
    data = unpack_strings(data)
    if isinstance(data, str) or (type(data) is np.ndarray and data.flags.c_contiguous):
        return data
    if isinstance(data, TensorListCPU | TensorCPU) and data._handle.is_text:
        strings = data._as_batch().strings()
        return strings if isinstance(data, TensorListCPU) else strings[0]
    if isinstance(data, list | tuple | TensorListCPU):
        return [to_host_arrays(item) for item in data]
    if isinstance(data, TensorCPU):
        return _WithLayout(data)
    if isinstance(data, TensorGPU | TensorListGPU) or hasattr(data, "__cuda_array_interface__"):
        raise BadTypeError("a parallel source must return data in host memory, not on the GPU")
    if isinstance(data, bytes | bytearray | memoryview):
        data = np.asarray(memoryview(data))
    return np.asarray(to_numpy(data), order="C")


def _spans(sizes: Sequence[int]) -> Iterator[slice]:
    end = struct.calcsize(f"{len(sizes) + 1}Q")
    for size in sizes:
        start = end + -end % _ALIGNMENT
        end = start + size
        yield slice(start, end)


class SharedBatch:
    def __init__(self, content: Any) -> None:
        arrays: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(content, protocol=5, buffer_callback=arrays.append)
        self._parts = [memoryview(outline), *(array.raw() for array in arrays)]
        self._sizes = [part.nbytes for part in self._parts]
        self._spans = list(_spans(self._sizes))
        self.size: int = self._spans[-1].stop

    def write(self, memory: Any) -> None:
        struct.pack_into(f"{len(self._sizes) + 1}Q", memory, 0, len(self._sizes), *self._sizes)
        for span, part in zip(self._spans, self._parts, strict=True):
            memory[span] = part


def unpack(memory: memoryview) -> Any:
    (count,) = struct.unpack_from("Q", memory)
    sizes = struct.unpack_from(f"{count}Q", memory, struct.calcsize("Q"))
    outline, *arrays = (memory[span] for span in _spans(sizes))
    return pickle.loads(outline, buffers=arrays)
