"""Python's operators and the functions of `math`, for any class of data."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from .. import math

# Takes the name that expressions know a function by, one for messages, and the operands.
Apply = Callable[..., Any]

_UNARY = {"neg": ("minus", "-"), "abs": ("abs", "abs"), "invert": ("bitnot", "~")}
_BINARY = {
    "add": ("add", "+"),
    "sub": ("sub", "-"),
    "mul": ("mul", "*"),
    "truediv": ("fdiv", "/"),
    "floordiv": ("div", "//"),
    "mod": ("mod", "%"),
    "pow": ("pow", "**"),
    "and": ("bitand", "&"),
    "or": ("bitor", "|"),
    "xor": ("bitxor", "^"),
    "lshift": ("lshift", "<<"),
    "rshift": ("rshift", ">>"),
}
_COMPARISONS = {
    "eq": ("eq", "=="),
    "ne": ("neq", "!="),
    "lt": ("lt", "<"),
    "le": ("leq", "<="),
    "gt": ("gt", ">"),
    "ge": ("geq", ">="),
}


def operator_methods(apply: Apply) -> dict[str, Callable[..., Any]]:
    """`__add__`, `__radd__` and the rest, by name."""

    def method(function: str, symbol: str, step: int) -> Callable[..., Any]:
        def operate(*operands: Any) -> Any:
            if operands[-1] is None:  # `data == None` is false, not an error
                return NotImplemented
            return apply(function, f"operator `{symbol}`", *operands[::step])

        return operate

    return {
        "__pos__": lambda self: self,
        **{f"__{k}__": method(*v, 1) for k, v in (_UNARY | _BINARY | _COMPARISONS).items()},
        **{f"__r{k}__": method(*v, -1) for k, v in _BINARY.items()},
    }


def math_functions(module: str, apply: Apply) -> dict[str, Callable[..., Any]]:
    """Those of `headrace.math`, by name."""

    def twin(original: Callable[..., Any]) -> Callable[..., Any]:
        name = original.__name__
        signature = inspect.signature(original).replace(return_annotation=Any)

        @functools.wraps(original)
        def function(*operands: Any, **named: Any) -> Any:
            return apply(name, f"math.{name}", *signature.bind(*operands, **named).args)

        function.__module__ = module
        vars(function)["__signature__"] = signature
        return function

    functions = inspect.getmembers(math, inspect.isfunction)
    return {name: twin(function) for name, function in functions if not name.startswith("_")}
