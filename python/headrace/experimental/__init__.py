"""Operators without a graph: `eager` on TensorLists, and `dynamic` on its own Tensor and Batch."""

import importlib as _importlib
from types import ModuleType as _ModuleType

__all__ = ["dynamic", "eager"]


def __getattr__(name: str) -> _ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(f"{__name__}.{name}")
