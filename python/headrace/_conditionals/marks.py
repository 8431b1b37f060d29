"""Keeps chosen functions from being converted."""

from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, TypeVar, overload

_MARK = "_headrace_do_not_convert"

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def do_not_convert(func: Function) -> Function: ...
@overload
def do_not_convert(func: None = None) -> Callable[[Function], Function]: ...


def do_not_convert(func: Any = None) -> Any:
    """A decorator: `enable_conditionals` leaves this function, and what it calls, as written."""
    if func is None:
        return do_not_convert
    setattr(func.__func__ if isinstance(func, MethodType) else func, _MARK, True)
    return func


def is_exempt(callee: Any) -> bool:
    holder = callee if isinstance(callee, FunctionType) else type(callee)
    return _MARK in vars(holder)
