"""The outputs of a pipeline that returns a dict."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from .._base.missing import suggestion
from ..errors import UnknownNameError


class NamedOutputs(tuple[Any, ...]):
    """A tuple, as all code that is written for DALI expects, whose batches have keys too."""

    _names: Sequence[str]

    def keys(self) -> list[str]:
        return list(self._names)

    def values(self) -> list[Any]:
        return list(self)

    def items(self) -> list[tuple[str, Any]]:
        return list(zip(self._names, self, strict=True))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self._names:
            hint = suggestion(key, self._names)
            raise UnknownNameError(f'there is no output named "{key}"{hint}')
        return super().__getitem__(self._names.index(key))

    def __contains__(self, item: object) -> bool:
        return item in self._names if isinstance(item, str) else super().__contains__(item)

    def __repr__(self) -> str:
        return f"NamedOutputs({dict(self.items())!r})"


def with_names(batches: Iterable[Any], names: Sequence[str]) -> tuple[Any, ...]:
    """A plain tuple if there are no names."""
    if not names:
        return tuple(batches)
    outputs = NamedOutputs(batches)
    outputs._names = names
    return outputs
