"""The sets of samples that conditions select, and the nodes that have just those samples."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from .. import _native
from .._graph import scope
from .._graph.catalog import get_schema
from .._graph.node import DataNode, wrap
from .._graph.op_node import Arguments, Edge, OpNode, on_device, producer
from ..errors import Error


@contextmanager
def inside(branch: scope.Branch | None) -> Iterator[None]:
    graph = scope.current_graph()
    outer, graph.branch = graph.branch, branch
    try:
        yield
    finally:
        graph.branch = outer


def _wire(schema: str, inputs: Sequence[Edge], arguments: Arguments) -> list[DataNode]:
    """An operator that spans branches, and so takes its inputs as they are."""
    device = _native.infer_backend([node.device for node in inputs])
    placed = [on_device(node, device) for node in inputs]
    with inside(None):
        op = OpNode(get_schema(schema), "a condition", placed, arguments, device=device)
    return list(map(wrap, op.outputs))


class Branch:
    """The whole batch, or one side of a fork."""

    def __init__(self, fork: Fork | None = None) -> None:
        self._fork = fork
        self._nodes: dict[str, Edge] = {}  # by a node's name, its version with these samples
        self._confined: set[str] = fork.parent._confined if fork else set()  # lack some samples

    def adopt(self, nodes: Iterable[Edge]) -> None:
        """Records that the nodes have exactly these samples."""
        for node in nodes:
            self._nodes[node.name] = node
            if self._fork:
                self._confined.add(node.name)

    def witness(self) -> DataNode | None:
        """Some node that has exactly these samples; None for the whole batch."""
        return self.take(self._fork.condition) if self._fork else None

    def take(self, node: Edge) -> DataNode:
        """The node's data for these samples."""
        if self._fork is None:
            if node.name in self._confined:
                raise Error(
                    "a data node that was made in a branch of a condition is used outside it; "
                    "assign it to the same variable in both branches, or return it"
                )
            return wrap(node)
        if node.name not in self._nodes:
            for side, part in zip(self._fork.sides, self._fork.split(node), strict=True):
                side.adopt([part])
                side._nodes.setdefault(node.name, part)
        return wrap(on_device(self._nodes[node.name], node.device))


class Fork:
    """Divides a branch by a condition."""

    def __init__(self, parent: Branch, condition: DataNode) -> None:
        self.parent = parent
        self.condition = parent.take(condition).cpu()
        self.sides = (Branch(self), Branch(self))  # where it holds, and where it does not

    def split(self, node: Edge) -> list[DataNode]:
        # Splitting where the data was made leaves less to copy to the other device.
        made = on_device(node, "cpu" if producer(node).device == "cpu" else "gpu")
        arguments: Arguments = {"predicate": self.condition, "_if_stmt": [True]}
        return _wire("_conditional__Split", [self.parent.take(made)], arguments)

    def merge(self, parts: Sequence[DataNode], target: Branch) -> DataNode:
        """Joins a part from each side. Together they have the samples of `target`."""
        merged = _wire("_conditional__Merge", parts, {"predicate": target.take(self.condition)})
        target.adopt(merged)
        return merged[0]
