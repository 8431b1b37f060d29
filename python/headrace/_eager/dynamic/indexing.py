"""Indexes data with the operators that a graph would use."""

from typing import Any

from ... import _native
from ..._graph import scope
from ...errors import BadValueError
from ..evaluation import Evaluation
from .context import placement


def subscript(batch: _native.Batch, key: Any) -> _native.Batch:
    size = len(batch)
    if size == 0:
        raise BadValueError("indexing: the batch is empty")
    evaluation = Evaluation(placement()[1], size)

    def as_nodes(entry: Any) -> Any:
        if isinstance(entry, tuple):
            return tuple(map(as_nodes, entry))
        if isinstance(entry, slice):
            return slice(*as_nodes((entry.start, entry.stop, entry.step)))
        handle = getattr(entry, "_handle", None)
        if isinstance(handle, _native.Tensor):
            handle = _native.Batch.of([handle] * size)
        if not isinstance(handle, _native.Batch):
            return entry
        if len(handle) != size:
            raise BadValueError(f"indexing: {len(handle)} indices do not fit {size} sample(s)")
        return evaluation.node_of(handle, range(size))

    scope.push(None, evaluation.graph)
    try:
        return evaluation.value_of(evaluation.node_of(batch, range(size))[as_nodes(key)]).batch
    finally:
        scope.pop()
