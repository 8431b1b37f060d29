"""The edges of a pipeline's graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from ._missing import not_built

if TYPE_CHECKING:
    from ._graph.instance import Instance

__all__ = ["DataNode"]


class DataNode:
    """Stands for an operator's output while a pipeline is defined. It holds no data."""

    __array_ufunc__ = None  # NumPy leaves `array * node` to the node

    def __init__(self, name: str, device: str = "cpu", source: Instance | None = None) -> None:
        self.name = name
        self.device = device
        self.source = source

    def __repr__(self) -> str:
        return f"DataNode(name={self.name!r}, device={self.device!r})"

    def gpu(self) -> DataNode:
        """The same data, copied to the GPU unless it is there."""
        return DataNode(self.name, "gpu", self.source)

    def cpu(self) -> DataNode:
        """The same data, copied to the host unless it is there."""
        return DataNode(self.name, "cpu", self.source)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a DataNode has no value while the pipeline is defined, so it cannot be a condition"
        )

    def __iter__(self) -> NoReturn:
        raise TypeError("a DataNode is one output, and cannot be unpacked or iterated")

    def __getitem__(self, index: Any) -> DataNode:
        raise not_built("indexing of data nodes")

    def shape(self, *, dtype: Any = None, device: str = "cpu") -> DataNode:
        raise not_built("DataNode.shape")

    def source_info(self, *, device: str = "cpu") -> DataNode:
        raise not_built("DataNode.source_info")

    def property(self, key: str, *, device: str = "cpu") -> DataNode:
        raise not_built("DataNode.property")

    def _arithmetic(self, other: Any = None) -> Any:
        raise not_built("arithmetic or comparisons on data nodes")

    __neg__ = __pos__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _arithmetic
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __pow__ = __rpow__ = _arithmetic
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _arithmetic
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _arithmetic
    __hash__ = object.__hash__
