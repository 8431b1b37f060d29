"""The functions, in `functional`. The classes are in the package above."""

from . import functional

__all__ = ["functional"]
