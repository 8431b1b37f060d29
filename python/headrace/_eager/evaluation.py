"""Runs a graph's operators as they are added, so that its nodes have data."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import _native
from .._graph.catalog import get_schema
from .._graph.node import DataNode, wrap
from .._graph.op_node import Edge, OpNode, producer
from .._graph.scope import Evaluator, Graph
from ..errors import Error
from . import cache
from .call import INPUT, Call, Resources


class Value(NamedTuple):
    """A node's samples, and their places in the batch. In a branch it has only some."""

    batch: _native.Batch
    positions: Sequence[int]

    def at(self, positions: Sequence[int]) -> _native.Batch:
        if len(positions) == len(self.positions):
            return self.batch
        rows = {position: row for row, position in enumerate(self.positions)}
        return _native.Batch.of([self.batch.sample(rows[position]) for position in positions])


class Evaluation(Evaluator):
    def __init__(self, resources: Resources, size: int) -> None:
        self.graph = Graph(weakref.proxy(self))  # a cycle would keep the data until Python collects
        self.resources = resources
        self.size = size
        self._values: dict[tuple[int, str, str], Value] = {}  # by producer, name and device
        self._is_forgotten = False

    def added(self, op: OpNode) -> None:
        op.evaluation = self
        if op.schema.name != INPUT:
            self.store(op, self.evaluate(op))

    def store(self, op: OpNode, values: Sequence[Value]) -> None:
        for node, value in zip(op.outputs, values, strict=True):
            self._values[op.serial_number, node.name, node.device] = value

    def forget(self) -> None:
        """Frees the data now. Nodes of branches form cycles, which Python collects only late."""
        self._values.clear()
        self._is_forgotten = True

    def node_of(self, batch: _native.Batch, positions: Sequence[int]) -> DataNode:
        device = "cpu" if batch.gpu_id is None else "gpu"
        op = OpNode(get_schema(INPUT), "a batch", [], {}, device=device)
        self.store(op, [Value(batch, positions)])
        return wrap(op.outputs[0])

    def value_of(self, node: Edge) -> Value:
        """On the node's device."""
        source = producer(node)
        key = (source.serial_number, node.name, node.device)
        if key not in self._values:
            made = (*key[:2], "cpu" if source.device == "cpu" else "gpu")
            if made not in self._values:
                self._supply(source)
            batch, positions = self._values[made]
            self._values[key] = Value(cache.moved(batch, node.device, self.resources), positions)
        return self._values[key]

    def _supply(self, source: OpNode) -> None:
        if self._is_forgotten or source.evaluation not in (None, self):
            raise Error("a node's data lasts until the next run; keep what `get()` gives instead")
        if source.schema.name == INPUT:
            raise Error(f'no data was fed to input "{source.name}"')
        self.store(source, self.evaluate(source))  # it was made outside the pipeline

    def prepare(self, op: OpNode) -> tuple[Call, Sequence[int]]:
        """The call for the samples that all inputs have, and their positions."""
        values = [self.value_of(node) for node in op.inputs]
        positions: Sequence[int] = range(self.size)
        for value in values:
            if len(value.positions) < self.size:
                positions = sorted({*positions} & {*value.positions})
        batches = [value.at(positions) for value in values]
        constants: dict[str, list[Any]] = {}
        names = []
        for name, argument in op.arguments.items():
            if isinstance(argument, Edge):
                names.append(name)
            else:
                constants[name] = argument
        count = len(batches) - len(names)
        call = Call(
            op.schema,
            op.display_name,
            op.device,
            batches[:count],
            constants,
            dict(zip(names, batches[count:], strict=True)),
            len(positions),
        )
        return call, positions

    def evaluate(self, op: OpNode) -> list[Value]:
        call, positions = self.prepare(op)
        return [Value(batch, positions) for batch in cache.run(call, self.resources)]
