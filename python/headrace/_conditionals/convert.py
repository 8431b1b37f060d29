"""Decides which functions need converting, and gives their converted forms."""

import functools
import inspect
import os
import sysconfig
from collections.abc import Callable
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from .._base.origin import is_ours
from .._graph import scope
from .._graph.node import DataNode
from . import runtime, source
from .marks import is_exempt
from .rewrite import RUNTIME

_PAUSES = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_STANDARD_LIBRARY = (sysconfig.get_path("stdlib") + os.sep, "<frozen ")
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


def _package_of(value: Any) -> str:
    if type(value) is ModuleType or type(value).__module__.startswith("headrace."):
        name = getattr(value, "__name__", type(value).__module__)
    else:
        name = value.__module__ if type(value) in (FunctionType, type) else ""
    return str(name).partition(".")[0]


def _holds_node(value: Any, depth: int = 3) -> bool:
    if type(value) in (list, tuple, dict) and depth > 0:
        items = value.values() if isinstance(value, dict) else value
        return any(_holds_node(item, depth - 1) for item in items)
    return type(value) is DataNode


def _rebuild(function: FunctionType) -> FunctionType:
    old = function.__code__
    found = source.find(function)
    if found is None:
        scope.current_graph().without_source.add(old)  # an error only if it tests a node
        return function
    code = source.recompile(old, *found)
    cells = dict(zip(old.co_freevars, function.__closure__ or (), strict=True))
    cells[RUNTIME] = CellType(_RUNTIME)
    closure = tuple(cells.get(name) or CellType() for name in code.co_freevars)
    result = FunctionType(
        code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    result.__kwdefaults__ = function.__kwdefaults__
    result.__qualname__ = function.__qualname__
    return result


def _convert_function(function: FunctionType) -> Callable[..., Any]:
    code = function.__code__
    if is_ours(function.__globals__) or code.co_flags & _PAUSES or RUNTIME in code.co_freevars:
        return function
    if _LIBRARY_FOLDERS.isdisjoint(code.co_filename.split(os.sep)):
        return function if code.co_filename.startswith(_STANDARD_LIBRARY) else _rebuild(function)

    # An installed library meets nodes only if it imports Headrace, or is handed some.
    if any(_package_of(value) == "headrace" for value in list(function.__globals__.values())):
        return _rebuild(function)

    def call(*args: Any, **kwargs: Any) -> Any:
        return (_rebuild(function) if _holds_node((args, kwargs)) else function)(*args, **kwargs)

    return call


def convert(callee: Any) -> Any:
    """What to call in place of `callee`, so that it may have conditions on nodes."""
    if scope.current_graph().branch is None or is_exempt(callee):
        return callee
    if isinstance(callee, FunctionType):
        return _convert_function(callee)
    if isinstance(callee, MethodType):
        return MethodType(convert(callee.__func__), callee.__self__)
    if type(callee) is functools.partial:
        return functools.partial(convert(callee.func), *callee.args, **callee.keywords)
    method = inspect.getattr_static(type(callee), "__call__", None)
    return MethodType(convert(method), callee) if isinstance(method, FunctionType) else callee


# All that rewritten code calls.
_RUNTIME = SimpleNamespace(
    convert=convert,
    not_=runtime.not_,
    and_=runtime.and_,
    or_=runtime.or_,
    choose=runtime.choose,
    plain=runtime.plain,
    Call=runtime.Call,
    Chain=runtime.Chain,
    If=runtime.If,
    Returned=runtime.Returned,
)
