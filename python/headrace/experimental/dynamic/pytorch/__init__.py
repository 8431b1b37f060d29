"""The dynamic mode in PyTorch's loaders. `nodes` needs torchdata, and loads on first use."""

import importlib as _importlib
from types import ModuleType as _ModuleType

__all__ = ["nodes"]


def __getattr__(name: str) -> _ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(f"{__name__}.{name}")
