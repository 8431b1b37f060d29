"""Where DALI defines the iterator, which some scripts import from here."""

from ._decorator import data_iterator
from ._iterator import DALIGenericIterator

__all__ = ["DALIGenericIterator", "data_iterator"]
