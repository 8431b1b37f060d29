"""Operators as functions, such as `fn.resize` and `fn.readers.file`."""

from typing import Any as _Any

from .._callbacks.operators import dl_tensor_python_function as dl_tensor_python_function
from .._callbacks.operators import python_function as python_function
from .._graph import catalog as _catalog
from .._graph import namespace as _namespace
from .._graph import wrappers as _wrappers
from .._graph.mixture import mixture as mixture
from ..external_source import external_source as external_source

__path__: list[str] = []  # its submodules come from the registry; the files here only describe them
_WRITTEN_BY_HAND = ("dl_tensor_python_function", "external_source", "mixture", "python_function")
_operators = _namespace.Namespace(__name__, _catalog.function_path, _wrappers.make_function)


def __getattr__(name: str) -> _Any:
    return _operators.get(__name__, name)


def __dir__() -> list[str]:
    return _operators.names(__name__)
