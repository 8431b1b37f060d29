"""Joins the Python values that the two sides of a condition leave behind."""

from __future__ import annotations

import copy
import dataclasses
import numbers
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .._graph.constant_nodes import as_node
from .._graph.constants import ScalarConstant
from .._graph.node import DataNode
from ..errors import BadTypeOrValueError, Error
from .branches import Branch, Fork


class Undefined:
    """The value of a variable that has none after a condition. Using it says why."""

    def __init__(self, reason: str, kind: type[Error] = Error) -> None:
        self._reason, self._kind = reason, kind

    def __repr__(self) -> str:
        return f"<undefined: {self._reason}>"

    def refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise self._kind(self._reason)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        self.refuse()

    __array__ = __bool__ = __call__ = __iter__ = __getitem__ = __len__ = __fspath__ = refuse
    __int__ = __float__ = __index__ = __neg__ = __pos__ = __abs__ = __invert__ = refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = refuse
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = refuse
    __and__ = __or__ = __xor__ = __rand__ = __ror__ = __rxor__ = refuse


def _children(value: Any) -> dict[Any, Any] | None:
    """What a container holds, by key; None for anything else."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _rebuild(like: Any, children: dict[Any, Any]) -> Any:
    if isinstance(like, tuple):
        return getattr(like, "_make", type(like))(children.values())
    result = copy.copy(like)
    for key, child in children.items():
        if isinstance(like, dict | list):
            result[key] = child
        else:
            object.__setattr__(result, key, child)
    return result


def _map_nodes(value: Any, change: Callable[[DataNode], DataNode]) -> Any:
    if isinstance(value, DataNode):
        return change(value)
    old = _children(value) or {}
    new = {key: _map_nodes(child, change) for key, child in old.items()}
    return value if all(new[key] is old[key] for key in old) else _rebuild(value, new)


def _is_data(value: Any) -> bool:
    if isinstance(value, DataNode | ScalarConstant | numbers.Real):
        return True
    return hasattr(value, "__array__") and not isinstance(value, type)


def _is_same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, str | bytes | int | float) and a == b)


def move(value: Any, source: Branch, target: Branch) -> Any:
    """Makes a value usable in `target`, which has the same samples as `source`."""

    def adopt(node: DataNode) -> DataNode:
        node = source.take(node)
        target.adopt([node])
        return node

    return value if source is target else _map_nodes(value, adopt)


def merge(
    name: str, values: Sequence[Any], sources: Sequence[Branch], fork: Fork, target: Branch
) -> Any:
    """One value for `target` from two, each for the samples of its source."""
    a, b = values
    if _is_same(a, b):
        return a
    for value in values:
        if isinstance(value, Undefined):
            value.refuse()
    if all(map(_is_data, values)):
        parts = [source.take(as_node(v)) for source, v in zip(sources, values, strict=True)]
        return fork.merge(parts, target)

    left, right = _children(a), _children(b)
    if left is None or right is None or type(a) is not type(b) or left.keys() != right.keys():
        raise BadTypeOrValueError(
            f"{name} is {a!r:.80} in one branch of a condition on a data node, and {b!r:.80} in "
            "the other; only nodes, numbers and arrays can differ, in containers of the same form"
        )
    return _rebuild(a, {k: merge(name, (left[k], right[k]), sources, fork, target) for k in left})
