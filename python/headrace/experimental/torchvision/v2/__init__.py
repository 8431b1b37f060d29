"""The functions, in `functional`, and the modules that define the classes of the package above."""

from . import functional

__all__ = ["functional"]
