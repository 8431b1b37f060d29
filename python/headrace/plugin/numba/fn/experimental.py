"""The older place of `numba_function`."""

from .._operator import numba_function

__all__ = ["numba_function"]
