"""What operators take, as types for the stubs of `fn` and `ops`. See `arguments.py`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, SupportsFloat, TypeAlias

from numpy.typing import DTypeLike

from .._base.enums import DALIDataType, DALIImageType, DALIInterpType
from ..tfrecord import Feature
from .node import DataNode


class Array(Protocol):
    def __array__(self) -> Any: ...


_Numbers: TypeAlias = Array | Sequence[SupportsFloat | Array | Sequence[SupportsFloat]]

Input: TypeAlias = DataNode | SupportsFloat | _Numbers | None
Node: TypeAlias = DataNode | _Numbers  # an array for a per-sample argument becomes a node

# None stands for an argument that is not given.
Bool: TypeAlias = bool | SupportsFloat | None
Int: TypeAlias = int | SupportsFloat | None
Float: TypeAlias = float | SupportsFloat | None
Str: TypeAlias = str | bytes | PathLike[Any] | None
DType: TypeAlias = DALIDataType | DTypeLike | None
ImageType: TypeAlias = DALIImageType | None
Interpolation: TypeAlias = DALIInterpType | None
Features: TypeAlias = Mapping[str, Feature] | None

Bools: TypeAlias = Bool | _Numbers
Ints: TypeAlias = Int | _Numbers
Floats: TypeAlias = Float | _Numbers
Strs: TypeAlias = Str | Sequence[Str] | Array
DTypes: TypeAlias = DType | Sequence[DType]
