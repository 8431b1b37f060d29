"""Operators that need Numba."""

from .._operator import numba_function
from . import experimental

__all__ = ["experimental", "numba_function"]
