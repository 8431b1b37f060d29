"""Hints for DALI's capture mode, which Headrace does not need."""

from typing import TypeVar

__all__ = ["invariant"]

_T = TypeVar("_T")


def invariant(value: _T) -> _T:
    """Returns `value`. In DALI it promises that the value is the same in every step of a loop."""
    return value
