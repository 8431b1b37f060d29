"""The enumerations of `types`. Their numbers are DALI's."""

import warnings
from enum import Enum, IntEnum
from typing import Any

from ..errors import BadTypeError, UnknownNameError


class _NoSuchTypeError(BadTypeError, UnknownNameError):
    """DALI looks types up in a dict, so scripts catch KeyError."""


class _Named(IntEnum):
    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def __bool__(self) -> bool:
        return True  # `dtype or FLOAT` must keep UINT8, which is 0


class DALIDataType(_Named):
    """Element types of tensors and, from STRING on, types of arguments."""

    NO_TYPE = -1
    UINT8 = 0
    UINT16 = 1
    UINT32 = 2
    UINT64 = 3
    INT8 = 4
    INT16 = 5
    INT32 = 6
    INT64 = 7
    FLOAT16 = 8
    FLOAT = 9
    FLOAT64 = 10
    BOOL = 11
    STRING = 12
    _BOOL_VEC = 13
    _INT32_VEC = 14
    _STRING_VEC = 15
    _FLOAT_VEC = 16
    FEATURE = 17
    IMAGE_TYPE = 20
    DATA_TYPE = 21
    INTERP_TYPE = 22
    TENSOR_LAYOUT = 23
    PYTHON_OBJECT = 24
    _TENSOR_LAYOUT_VEC = 25
    _DATA_TYPE_VEC = 26

    def __call__(self) -> str:
        """The type as NumPy spells it. Iterators copied from old DALI call `tensor.dtype()`."""
        import numpy as np

        warnings.warn(
            "`dtype` is an attribute, and need not be called", DeprecationWarning, stacklevel=2
        )
        return "=" + np.dtype(to_numpy_type(self)).char.replace("l", "q").replace("L", "Q")


class DALIImageType(_Named):
    """Colour spaces."""

    RGB = 0
    BGR = 1
    GRAY = 2
    YCbCr = 3
    ANY_DATA = 4


class DALIInterpType(_Named):
    """Resampling filters."""

    INTERP_NN = 0
    INTERP_LINEAR = 1
    INTERP_CUBIC = 2
    INTERP_LANCZOS3 = 3
    INTERP_TRIANGULAR = 4
    INTERP_GAUSSIAN = 5


class PipelineAPIType(Enum):
    """The ways to drive a pipeline. Headrace lets them mix."""

    BASIC = 0
    ITERATOR = 1
    SCHEDULED = 2


# The element types, with the array interface's code and NumPy's name for each.
_ELEMENT_TYPES = (
    (DALIDataType.UINT8, "|u1", "uint8"),
    (DALIDataType.UINT16, "<u2", "uint16"),
    (DALIDataType.UINT32, "<u4", "uint32"),
    (DALIDataType.UINT64, "<u8", "uint64"),
    (DALIDataType.INT8, "|i1", "int8"),
    (DALIDataType.INT16, "<i2", "int16"),
    (DALIDataType.INT32, "<i4", "int32"),
    (DALIDataType.INT64, "<i8", "int64"),
    (DALIDataType.FLOAT16, "<f2", "float16"),
    (DALIDataType.FLOAT, "<f4", "float32"),
    (DALIDataType.FLOAT64, "<f8", "float64"),
    (DALIDataType.BOOL, "|b1", "bool"),
)
TYPESTR = {dtype: typestr for dtype, typestr, _ in _ELEMENT_TYPES}
FLOATING = (DALIDataType.FLOAT16, DALIDataType.FLOAT, DALIDataType.FLOAT64)
TYPE_BY_NAME = {name: dtype for dtype, _, name in _ELEMENT_TYPES}


def stored_type(dtype: Any) -> DALIDataType:
    """`to_dali_type`, except that an enum is stored as its number."""
    dtype = to_dali_type(dtype)
    enums = (DALIDataType.IMAGE_TYPE, DALIDataType.DATA_TYPE, DALIDataType.INTERP_TYPE)
    return DALIDataType.INT32 if dtype in enums else dtype


def element_size(dtype: DALIDataType) -> int:
    if dtype not in TYPESTR:
        raise BadTypeError(f"tensors cannot hold {dtype}")
    return int(TYPESTR[dtype][2:])


def to_numpy_type(dali_type: DALIDataType) -> type[Any]:
    """NumPy's scalar type for an element type."""
    import numpy as np

    if dali_type not in TYPESTR:
        raise _NoSuchTypeError(f"NumPy has no type for {dali_type}")
    return np.dtype(TYPESTR[dali_type]).type


def to_dali_type(framework_type: Any) -> DALIDataType:
    """The element type for a dtype of NumPy, PyTorch or JAX, or for its name."""
    if isinstance(framework_type, DALIDataType):
        return framework_type
    name = str(framework_type).removeprefix("torch.")
    if name not in TYPE_BY_NAME:
        import numpy as np

        try:
            name = np.dtype(framework_type).name
        except TypeError:
            name = ""
    if name not in TYPE_BY_NAME:
        raise BadTypeError(f"tensors cannot hold {framework_type}")
    return TYPE_BY_NAME[name]
