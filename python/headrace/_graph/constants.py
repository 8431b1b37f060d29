"""Constants: scalars that become arguments, and arrays that become nodes."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from .. import _native
from .._base.enums import FLOATING, TYPESTR, DALIDataType, stored_type, to_dali_type
from ..errors import BadTypeError, BadValueError
from . import scope
from .catalog import get_schema
from .op_node import Edge, OpNode

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ScalarConstant:
    """A number with an element type: by default bool, int32 or float32."""

    def __init__(self, value: Any, dtype: DALIDataType | None = None) -> None:
        array = to_array(value)
        if array.ndim != 0:
            raise BadTypeError(f"expected one number, got an array of shape {array.shape}")
        self.dtype = natural_type(array) if dtype is None else stored_type(dtype)
        if self.dtype not in TYPESTR:
            raise BadTypeError(f"a constant cannot be of type {self.dtype}")
        kind = bool if self.dtype == DALIDataType.BOOL else float if self.dtype in FLOATING else int
        self.value = kind(array.item())
        self.shape: list[int] = []

    def __repr__(self) -> str:
        return f"ScalarConstant({self.value}, {self.dtype})"

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __getattr__(self, name: str) -> Any:
        """`constant.uint8()` and so on give the value another type."""
        if not name.startswith(("bool", "int", "uint", "float")):
            raise AttributeError(f"'ScalarConstant' object has no attribute {name!r}")
        return lambda: ScalarConstant(self.value, to_dali_type(name))


def to_array(value: Any) -> NDArray[Any]:
    """A number, nested lists of numbers or any library's host array, as a NumPy array."""
    import numpy as np

    if isinstance(value, ScalarConstant):
        return np.asarray(value.value, TYPESTR[value.dtype])
    if isinstance(value, list | tuple):
        value = [item.value if isinstance(item, ScalarConstant) else item for item in value]
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise BadValueError(f"the values do not form an array: {error}") from None
    if array.dtype.kind not in "biuf":
        raise BadTypeError(f"expected numbers, got {type(value).__name__} {value!r:.60}")
    return array


def natural_type(array: NDArray[Any]) -> DALIDataType:
    """64-bit types narrow to 32 bits, unless that would change an integer."""
    has_range = array.size and array.dtype.kind != "f"
    lowest, highest = (float(array.min()), float(array.max())) if has_range else (0, 0)
    return DALIDataType(_native.natural_type(to_dali_type(array.dtype), lowest, highest))


def add_constant(
    value: Any,
    dtype: DALIDataType | None = None,
    shape: Any = None,
    layout: str | None = None,
    *,
    device: str = "cpu",
    name: str | None = None,
    preserve: bool = False,
) -> Edge:
    array = to_array(value)
    if dtype is None:
        dtype = value.dtype if isinstance(value, ScalarConstant) else natural_type(array)
    if shape is None:
        shape = array.shape
    extents = [operator.index(n) for n in (shape if hasattr(shape, "__len__") else [shape])]

    if any(abs(extent) >= 2**63 for extent in extents):
        raise BadValueError(f"types.Constant: `shape` is {extents}, which is far too large")

    are_floats = array.dtype.kind == "f"
    if not are_floats and array.size and int(array.max()) >= 2**63:
        raise BadValueError(f"a constant cannot hold {array.max()}, which needs all 64 bits")
    values = array.ravel().astype("float64" if are_floats else "int64").tolist()
    arguments = _native.constant_arguments(
        values, are_floats, stored_type(dtype), extents, layout or ""
    )
    op = OpNode(
        get_schema("Constant"),
        "types.Constant",
        [],
        arguments,
        device=device,
        name=name,
        preserve=preserve,
    )
    return op.outputs[0]


def as_edge(value: Any, device: str = "cpu") -> Edge:
    value = scope.adopt(value)
    return value if isinstance(value, Edge) else add_constant(value, device=device)
