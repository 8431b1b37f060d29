"""The graph that is being defined on this thread."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from .. import _native
from ..errors import Error

if TYPE_CHECKING:
    from types import CodeType

    from ..tensors._batch import TensorList
    from .op_node import Edge, OpNode


class Branch(Protocol):
    """The samples that new operators see, with conditionals."""

    def take(self, node: Edge) -> Edge:
        """The node's data for these samples."""

    def adopt(self, nodes: Iterable[Edge]) -> None:
        """Records that the nodes have exactly these samples."""

    def witness(self) -> Edge | None:
        """Some node that has exactly these samples; None for the whole batch."""


class Evaluator(Protocol):
    """Runs a graph's operators as they are added. With these defaults, nothing runs."""

    def added(self, op: OpNode) -> None:
        """Called for each new operator."""
        return None

    def inputs_added(self, ops: Sequence[OpNode]) -> None:
        """Called for the operators of each external source, once they have their feeder."""
        return None

    def adopt(self, value: Any) -> Any:
        """A node for a value that is a batch of data; any other value as it is."""
        return value

    def data_of(self, node: Edge) -> TensorList[Any]:
        raise Error("a node has data only in a pipeline that is made with debug=True")


class _Deferred(Evaluator):
    pass


class LibraryCall:
    """A call such as `rand_augment(...)`, which adds many operators."""

    def __init__(self, title: str, has_place: bool) -> None:
        self.title = title
        self.has_place = has_place  # unlike a transform, which a loader translates later


class Graph:
    """What operators share while one pipeline is defined."""

    evaluator: Evaluator = _Deferred()

    def __init__(self, evaluator: Evaluator | None = None) -> None:
        if evaluator is not None:
            self.evaluator = evaluator
        self.sinks: list[OpNode] = []  # they run even if no output needs them
        self.input_names: set[str] = set()  # of external sources, needed or not
        self.branch: Branch | None = None
        self.library_call: LibraryCall | None = None
        self.without_source: set[CodeType] = set()  # functions that conditionals could not convert
        self.functions: dict[int, Any] = {}  # of Python operators, by `function_id`

    @functools.cached_property
    def builder(self) -> _native.Builder:
        """Made late, so that a pipeline that has no operator yet can be pickled."""
        return _native.Builder("")


class _Scopes(threading.local):
    def __init__(self) -> None:
        self.stack: list[tuple[Any, Graph]] = []


_scopes = _Scopes()

# Operators may be called outside any pipeline, and their outputs used in one later.
DETACHED = Graph()
DETACHED.builder = _native.Builder("detached_")  # now, or two threads might each make one


def push(pipeline: object, graph: Graph) -> None:
    _scopes.stack.append((pipeline, graph))


def pop() -> None:
    if not _scopes.stack:
        raise RuntimeError("there is no current pipeline")
    _scopes.stack.pop()


def current_pipeline() -> Any:
    return _scopes.stack[-1][0] if _scopes.stack else None


def current_graph() -> Graph:
    return _scopes.stack[-1][1] if _scopes.stack else DETACHED


def adopt(value: Any) -> Any:
    return current_graph().evaluator.adopt(value)
