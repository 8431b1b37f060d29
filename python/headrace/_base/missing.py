"""Errors for the parts of DALI that Headrace does not have."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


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
