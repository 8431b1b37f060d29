"""Operators that Numba compiles."""

from . import experimental
from . import fn as fn  # not in __all__: `import *` must not hide the main `fn`
from ._operator import NumbaFunction

__all__ = ["NumbaFunction", "experimental"]
