"""`node[...]`, as nodes."""

from __future__ import annotations

import operator
from typing import Any

from ..errors import BadTypeError, BadTypeOrValueError, OutOfRangeError
from .catalog import get_schema
from .constants import ScalarConstant
from .op_node import Arguments, Edge, OpNode, on_device

_MAX_AXES = 8


class NewAxis:
    """In an index, inserts an axis of extent 1. `newaxis("C")` also names it in the layout."""

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not (isinstance(name, str) and len(name) == 1):
            raise BadTypeOrValueError(f"an axis is named by one letter, not {name!r}")
        self.name = name

    def __call__(self, name: str | None = None) -> NewAxis:
        return NewAxis(name)


newaxis = NewAxis()


def _call(schema: str, node: Edge, arguments: Arguments) -> Edge:
    return OpNode(get_schema(schema), "indexing", [node], arguments, device=node.device).outputs[0]


def _index(value: Any) -> list[int] | Edge:
    if isinstance(value, Edge):
        return on_device(value, "cpu")
    if isinstance(value, ScalarConstant):
        value = value.value
    try:
        number = operator.index(value)
    except TypeError:
        raise BadTypeError(
            "an index must be an integer, a data node, a slice of those, `newaxis` or `...`, "
            f"not {type(value).__name__}"
        ) from None
    return [max(-(2**63), min(number, 2**63 - 1))]


def _select(node: Edge, entries: list[Any]) -> Edge:
    arguments: dict[str, list[int] | Edge] = {}
    count = 0
    for entry in entries:
        if entry is Ellipsis:
            gap = count
            continue
        if isinstance(entry, slice):
            parts = {"lo": entry.start, "hi": entry.stop, "step": entry.step}
        else:
            parts = {"at": entry}
        arguments |= {f"{k}_{count}": _index(v) for k, v in parts.items() if v is not None}
        count += 1
    if count > _MAX_AXES:
        raise OutOfRangeError(f"{count} indices are too many: data has at most {_MAX_AXES} axes")
    if not arguments:
        return _call("SubscriptDimCheck", node, {"num_subscripts": [count]}) if count else node
    if any(entry is Ellipsis for entry in entries[:-1]):
        arguments["ellipsis"] = [gap]
    return _call("TensorSubscript", node, {**arguments, "num_subscripts": [count]})


def _expand(node: Edge, entries: list[Any]) -> Edge:
    """`entries` are those that leave axes in the output."""
    gap = next((i for i, entry in enumerate(entries) if entry is Ellipsis), len(entries))
    added = {
        i if i < gap else i - len(entries): entry.name
        for i, entry in enumerate(entries)
        if isinstance(entry, NewAxis)
    }
    if not added:
        return node
    arguments: dict[str, list[Any]] = {"axes": list(added)}
    if any(added.values()):
        arguments["new_axis_names"] = ["".join(name or "?" for name in added.values())]
    return _call("ExpandDims", node, arguments)


def subscript(node: Edge, key: Any) -> Edge:
    given = key if isinstance(key, tuple) else [key]
    entries = [newaxis if entry is None else entry for entry in given]
    if sum(entry is Ellipsis for entry in entries) > 1:
        raise OutOfRangeError("an index can have only one `...`")
    node = _select(node, [entry for entry in entries if not isinstance(entry, NewAxis)])
    return _expand(node, [e for e in entries if e is Ellipsis or isinstance(e, slice | NewAxis)])
