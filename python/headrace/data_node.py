"""The edges of a pipeline's graph."""

from ._graph.indexing import newaxis
from ._graph.node import DataNode

__all__ = ["DataNode", "newaxis"]
