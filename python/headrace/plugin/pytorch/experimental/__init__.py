"""Parts of the PyTorch bridge that DALI calls experimental."""

from . import proxy

__all__ = ["proxy"]
