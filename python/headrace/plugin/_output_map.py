"""Gives a pipeline's outputs the names of an iterator's `output_map`."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..errors import AssertedValueError, BadValueError, Error
from ..pipeline._named import NamedOutputs
from ..pipeline._runner import Outputs

_Value = TypeVar("_Value")


def checked_names(output_map: Sequence[str]) -> list[str]:
    names = list(output_map)
    if len(set(names)) != len(names):
        raise AssertedValueError(f"the names in `output_map` must differ, got {names}")
    return names


def check_order(argument: str, names: Sequence[str], keys: Sequence[str]) -> None:
    """Names go by position, which must not swap the outputs of a pipeline that returns a dict."""
    for name, key in zip(names, keys, strict=False):
        if name != key and name in keys:
            raise BadValueError(
                f'`{argument}` gives the name "{name}" to output "{key}"; '
                f"list the names in the order of the pipeline's dict, {list(keys)}"
            )


def by_name(
    names: Sequence[str], outputs: Outputs, convert: Callable[[int], _Value]
) -> dict[str, _Value]:
    """Calls `convert` with the number of each output."""
    if len(names) != len(outputs):
        raise BadValueError(f"`output_map` has {len(names)} name(s) for {len(outputs)} output(s)")
    if isinstance(outputs, NamedOutputs):
        check_order("output_map", names, outputs.keys())
    named = {}
    for i, name in enumerate(names):
        try:
            named[name] = convert(i)
        except Error as error:
            raise type(error)(f'output "{name}": {error}') from None
    return named
