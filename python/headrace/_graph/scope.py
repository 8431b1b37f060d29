"""The graph that is being defined on this thread."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..errors import Error

if TYPE_CHECKING:
    from types import CodeType

    from .._callbacks.function import Function
    from .._conditionals.branches import Branch
    from ..pipeline import Pipeline
    from ..tensors._batch import TensorList
    from .node import DataNode
    from .op_node import OpNode


class Graph:
    """What operators share while one pipeline is defined."""

    def __init__(self, name_infix: str = "") -> None:
        self.sinks: list[OpNode] = []  # they run even if no output needs them
        self.input_names: set[str] = set()  # of external sources, needed or not
        self.branch: Branch | None = None  # the samples that new operators see, with conditionals
        self.without_source: set[CodeType] = set()  # functions that conditionals could not convert
        self.functions: dict[int, Function] = {}  # of Python operators, by `function_id`
        self._name_infix = name_infix
        self._numbers = itertools.count()

    def make_name(self, schema_name: str) -> str:
        operator = schema_name.rpartition("__")[2]
        return f"__{operator}_{self._name_infix}{next(self._numbers)}"

    # The rest is for graphs whose operators run as they are added.

    def added(self, op: OpNode) -> None:
        """Called for each new operator."""

    def inputs_added(self, ops: Sequence[OpNode]) -> None:
        """Called for the operators of each external source, once they have their feeder."""

    def adopt(self, value: Any) -> Any:
        """A node for a value that is a batch of data; any other value as it is."""
        return value

    def data_of(self, node: DataNode) -> TensorList[Any]:
        raise Error("a node has data only in a pipeline that is made with debug=True")


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.stack: list[tuple[Pipeline | None, Graph]] = []


_scopes = _Scopes()

# Operators may be called outside any pipeline, and their outputs used in one later.
DETACHED = Graph(name_infix="detached_")


def push(pipeline: Pipeline | None, graph: Graph) -> None:
    _scopes.stack.append((pipeline, graph))


def pop() -> None:
    if not _scopes.stack:
        raise RuntimeError("there is no current pipeline")
    _scopes.stack.pop()


def current_pipeline() -> Pipeline | None:
    return _scopes.stack[-1][0] if _scopes.stack else None


def current_graph() -> Graph:
    return _scopes.stack[-1][1] if _scopes.stack else DETACHED
