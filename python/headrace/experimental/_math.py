"""The functions of `math`, for any class of data."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from .. import math
from .._eager.expressions import Apply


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
