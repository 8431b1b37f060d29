"""Constants, as users get them."""

from typing import Any

from .._base.enums import DALIDataType
from .constants import ScalarConstant, add_constant, as_edge, to_array
from .node import DataNode, wrap


def ConstantNode(
    device: str | None,
    value: Any,
    dtype: DALIDataType | None,
    shape: Any,
    layout: str | None,
    *,
    name: str | None = None,
    preserve: bool = False,
) -> DataNode:
    """A node that gives `value` for every sample. See `Constant`."""
    return wrap(
        add_constant(
            value, dtype, shape, layout, device=device or "cpu", name=name, preserve=preserve
        )
    )


def Constant(
    value: Any,
    dtype: DALIDataType | None = None,
    shape: Any = None,
    layout: str | None = None,
    device: str | None = None,
    **kwargs: Any,
) -> ScalarConstant | DataNode:
    """Wraps a number or an array for use in a pipeline.

    A lone number gives a `ScalarConstant`. An array, or a number with a `shape`, `layout`,
    `device` or `name`, gives a node; the number then fills the shape. Without a `dtype`, 64-bit
    values narrow to 32 bits.
    """
    if shape is layout is device is None and not kwargs and to_array(value).ndim == 0:
        if dtype is None and isinstance(value, ScalarConstant):
            return value
        return ScalarConstant(value, dtype)
    return ConstantNode(device, value, dtype, shape, layout, **kwargs)


def as_node(value: Any, device: str = "cpu") -> DataNode:
    return wrap(as_edge(value, device))
