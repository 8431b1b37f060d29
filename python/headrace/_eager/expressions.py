"""Python's operators, for any class of data."""

from collections.abc import Callable
from typing import Any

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
