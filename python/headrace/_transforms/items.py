"""The places in a data set's item, or in a collated batch. A key of None is the whole."""

import copy
from collections.abc import Iterable, Mapping, MutableMapping
from typing import Any


def value_at(item: Any, key: Any) -> Any:
    return item if key is None else item[key]


def with_blanks(items: Iterable[Any], keys: list[Any]) -> list[Any]:
    """Copies with zeros at the keys."""
    blanks, is_first = dict.fromkeys(keys, 0), keys == [0]
    return [
        (0, *item[1:]) if is_first and type(item) is tuple else with_values(item, blanks)
        for item in items
    ]


def with_values(item: Any, values: Mapping[Any, Any]) -> Any:
    """A copy."""
    if None in values:
        return values[None]
    if isinstance(item, tuple):
        parts: Any = list(item)
    else:
        parts = copy.copy(item) if isinstance(item, MutableMapping | list) else dict(item)
    for key, value in values.items():
        parts[key] = value
    if type(item) is tuple:
        return tuple(parts)
    return getattr(item, "_make", type(item))(parts) if isinstance(item, tuple) else parts
