"""Operators without a graph.

`eager` works on TensorLists, `dynamic` on its own Tensor and Batch, and `torchvision` on Pillow's
images and PyTorch's tensors.
"""

import importlib as _importlib
from types import ModuleType as _ModuleType

__all__ = ["dynamic", "eager"]  # `import *` must not need the optional `torchvision`


def __getattr__(name: str) -> _ModuleType:
    if name not in (*__all__, "torchvision"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _importlib.import_module(f"{__name__}.{name}")
