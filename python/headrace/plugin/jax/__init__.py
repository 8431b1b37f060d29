"""Feeds JAX."""

from ._decorator import data_iterator
from ._iterator import DALIGenericIterator

__all__ = ["DALIGenericIterator", "data_iterator"]
