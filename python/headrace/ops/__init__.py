"""Operators as classes, such as `ops.Resize` and `ops.readers.File`."""

from typing import Any as _Any

from .._callbacks.operators import DLTensorPythonFunction as DLTensorPythonFunction
from .._callbacks.operators import PythonFunction as PythonFunction
from .._graph import catalog as _catalog
from .._graph import namespace as _namespace
from .._graph import wrappers as _wrappers
from .._graph.catalog import cpu_ops as cpu_ops
from .._graph.catalog import gpu_ops as gpu_ops
from .._graph.catalog import mixed_ops as mixed_ops
from .._graph.compose import Compose as Compose
from ..external_source import ExternalSource as ExternalSource

__path__: list[str] = []  # its submodules come from the registry; the files here only describe them
_WRITTEN_BY_HAND = (
    "Compose",
    "DLTensorPythonFunction",
    "ExternalSource",
    "PythonFunction",
    "cpu_ops",
    "gpu_ops",
    "mixed_ops",
)
_operators = _namespace.Namespace(__name__, _catalog.class_path, _wrappers.make_class)


def __getattr__(name: str) -> _Any:
    return _operators.get(__name__, name)


def __dir__() -> list[str]:
    return _operators.names(__name__)
