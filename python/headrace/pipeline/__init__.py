"""Defining and running pipelines."""

from ..data_node import DataNode
from . import experimental
from ._decorator import pipeline_def
from ._options import OperatorConcurrency, StreamPolicy
from ._pipeline import Pipeline

__all__ = [
    "DataNode",
    "OperatorConcurrency",
    "Pipeline",
    "StreamPolicy",
    "experimental",
    "pipeline_def",
]
