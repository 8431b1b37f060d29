"""Checks of the arguments that many functions take."""

import operator
from typing import Any

from ..errors import BadTypeError, BadTypeOrValueError, BadValueError


def _integer(name: str, value: Any, bits: int) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    try:
        number = operator.index(value)
    except TypeError:
        raise BadTypeError(f"`{name}` must be an integer, not {value!r}") from None
    if number >= 2 ** (bits - 1):
        raise BadValueError(f"`{name}` is {number}, which does not fit in int{bits}")
    return number


def optional_integer(name: str, value: Any, bits: int = 32) -> int | None:
    """Older scripts write a negative number for "not set"."""
    number = -1 if value is None else _integer(name, value, bits)
    return None if number < 0 else number


def positive_integer(name: str, value: Any, bits: int = 32) -> int:
    if value is None:
        raise BadTypeOrValueError(f"`{name}` must be a positive integer, not None")
    number = _integer(name, value, bits)
    if number < 1:
        raise BadValueError(f"`{name}` must be positive, not {number}")
    return number


def natural_number(name: str, value: Any, bits: int = 32) -> int:
    number = _integer(name, value, bits)
    if number < 0:
        raise BadValueError(f"`{name}` must not be negative, and is {number}")
    return number


def error_policy(on_error: Any) -> str:
    if on_error not in ("raise", "skip"):
        raise BadValueError(f'`on_error` must be "raise" or "skip", not {on_error!r}')
    return str(on_error)
