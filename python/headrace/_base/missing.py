"""Errors for the parts of DALI that Headrace does not have."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# Operators of this kind are in the registry, with `unbuilt` set.
DALI_MODULES = frozenset(["reducers"])


def not_built(feature: str) -> NotImplementedError:
    return NotImplementedError(f"Headrace does not have {feature} yet")


def unbuilt(feature: str) -> Callable[[Function], Function]:
    """Makes a function raise `not_built`, and says so in its attribute `unbuilt`."""

    def replace(function: Function) -> Any:
        @functools.wraps(function)
        def refuse(*args: Any, **kwargs: Any) -> None:
            raise not_built(feature)

        vars(refuse)["unbuilt"] = feature
        return refuse

    return replace


def suggestion(name: str, known: Iterable[str]) -> str:
    """A hint to append to a message about a misspelt name, or nothing."""
    import difflib

    matches = difflib.get_close_matches(name, list(known), n=1)
    return f"; did you mean `{matches[0]}`?" if matches else ""


def no_attribute(module: str, name: str) -> AttributeError:
    if name in DALI_MODULES:
        return AttributeError(str(not_built(f"DALI's `{name}`")))
    return AttributeError(f"module {module!r} has no attribute {name!r}")


class ModuleExplainer:
    """The last finder: says that a module is one of DALI's that Headrace lacks."""

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> None:
        package, _, module = fullname.partition(".")
        if package == "headrace" and module in DALI_MODULES:
            raise ModuleNotFoundError(str(not_built(f"DALI's module `{module}`")), name=None)
