"""The edges of a pipeline's graph."""

from ._graph.node import DataNode, newaxis

__all__ = ["DataNode", "newaxis"]
