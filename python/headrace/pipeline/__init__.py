"""Defining and running pipelines."""

from .._conditionals.marks import do_not_convert
from .._graph.node import DataNode
from . import experimental
from ._decorator import pipeline_def
from ._options import OperatorConcurrency, StreamPolicy
from ._pipeline import Pipeline

__all__ = [
    "DataNode",
    "OperatorConcurrency",
    "Pipeline",
    "StreamPolicy",
    "do_not_convert",
    "experimental",
    "pipeline_def",
]
