"""Operators as classes. An argument goes to the constructor or to the call."""

from typing import Any as _Any

from ..._eager.dynamic import wrappers as _wrappers
from ..._eager.dynamic.classes import Operator as Operator
from ..._eager.dynamic.readers import Reader as Reader
from ..._graph import catalog as _catalog
from ..._graph import namespace as _namespace

__path__: list[str] = []  # its submodules come from the registry
_WRITTEN_BY_HAND = ("Operator", "Reader")
_tree = _namespace.Namespace(__name__, _catalog.class_path, _wrappers.make_class)


def __getattr__(name: str) -> _Any:
    return _tree.get(__name__, name)


def __dir__() -> list[str]:
    return _tree.names(__name__)
