"""Feeds JAX."""

from . import fn as fn  # not in __all__: `import *` must not hide the main `fn`
from ._decorator import data_iterator
from ._iterator import DALIGenericIterator

__all__ = ["DALIGenericIterator", "data_iterator"]
