"""What Triton's DALI backend calls to turn a model's `dali.py` into a saved pipeline."""

from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from ..errors import Error


def _marked_functions(module: ModuleType) -> set[Callable[..., Any]]:
    """Looks in the module and in all that it imports, without waking lazy attributes."""
    marked: set[Callable[..., Any]] = set()
    waiting, seen = [module], {module}
    while waiting:
        for value in list(vars(waiting.pop()).values()):
            if issubclass(type(value), ModuleType) and value not in seen:
                seen.add(value)
                waiting.append(value)
            elif type(value) is FunctionType and vars(value).get("_is_autoserialize"):
                marked.add(value)
    return marked


def invoke_autoserialize(head_module: ModuleType, filename: Any) -> None:
    marked = _marked_functions(head_module)
    if len(marked) != 1:
        names = sorted(function.__name__ for function in marked)
        raise Error(
            f"exactly one pipeline of module {head_module.__name__} must have `autoserialize`, "
            f"found {', '.join(names) or 'none'}"
        )
    marked.pop()().serialize(filename=filename)
