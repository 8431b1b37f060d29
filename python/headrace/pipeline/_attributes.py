"""What a pipeline stores, and the read-only attributes that show it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .._graph import scope
from .._graph.node import DataNode
from ._definition import Parts
from ._options import Options
from ._runner import Runner

if TYPE_CHECKING:
    from .._callbacks.workers.prefetcher import Workers

_Value = TypeVar("_Value")


class State:
    """All that a pipeline stores, under one name that subclasses will not pick."""

    def __init__(self, options: Options, checkpoint: bytes | None) -> None:
        self.options = options
        self.checkpoint = checkpoint
        self.graph = scope.Graph()
        self.loaded: Parts | None = None
        self.outputs: list[DataNode] | None = None
        self.output_names: Sequence[str] = ()
        self.workers: Workers | None = None
        self.runner: Runner | None = None
        self.lock = threading.RLock()  # for defining and building, and for the debug mode's runs

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())


class OptionAttribute(Generic[_Value]):
    """A read-only attribute that shows an option."""

    def __init__(self, field: str = "") -> None:
        self._field = field

    def __set_name__(self, owner: type, name: str) -> None:
        self._field = self._field or name

    def __get__(self, pipeline: Any, owner: type | None = None) -> _Value:
        value = self if pipeline is None else getattr(pipeline._headrace.options, self._field)
        return value  # type: ignore[return-value]

    def __set__(self, pipeline: Any, value: _Value) -> None:
        raise AttributeError(f"`{self._field}` is set by the constructor of Pipeline")
