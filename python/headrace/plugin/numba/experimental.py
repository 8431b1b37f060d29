"""The older place of `NumbaFunction`."""

from ._operator import NumbaFunction

__all__ = ["NumbaFunction"]
