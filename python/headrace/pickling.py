"""Controls how the sources of parallel external sources reach spawned workers."""

from collections.abc import Callable
from typing import Any, TypeVar

__all__ = ["pickle_by_value"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def pickle_by_value(fun: _Function) -> _Function:
    """Sends a function's code and the globals that it uses, as for a lambda, and not its name."""
    if not hasattr(fun, "__code__"):
        raise TypeError(f"pickle_by_value takes a function, not {type(fun).__name__}")
    fun.__qualname__ = f"<by value>.{fun.__qualname__}"  # a name that no pickler can look up
    return fun
