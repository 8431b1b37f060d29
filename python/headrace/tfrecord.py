"""Describes the features that `fn.readers.tfrecord` takes from each record."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

from .errors import BadTypeError, BadValueError

__all__ = ["Feature", "FixedLenFeature", "VarLenFeature", "float32", "int64", "string"]

int64, string, float32 = 0, 1, 2


@dataclass(frozen=True)
class Feature:
    """What `FixedLenFeature` and `VarLenFeature` return."""

    dtype: int
    is_fixed: bool
    shape: tuple[int, ...]
    default_value: int | str | float


def _to_default(dtype: int, value: Any) -> int | str | float:
    if dtype not in (int64, string, float32):
        raise BadValueError(f"the type must be tfrecord.int64, string or float32, not {dtype!r}")
    try:
        if dtype == int64:
            return operator.index(value)
        if isinstance(value, str | bytes) == (dtype == string):
            if isinstance(value, bytes):
                return value.decode(errors="surrogateescape")
            return str(value) if dtype == string else float(value)
    except TypeError:
        pass
    wanted = ("an integer", "a string", "a number")[dtype]
    raise BadTypeError(f"the feature's default must be {wanted}, not {value!r}")


def _feature(shape: Sequence[int], dtype: int, default_value: Any, is_fixed: bool) -> Feature:
    try:
        extents = tuple(map(operator.index, shape))
    except TypeError:
        raise BadTypeError(f"the feature's shape must be a list of ints, not {shape!r}") from None
    return Feature(dtype, is_fixed, extents, _to_default(dtype, default_value))


def FixedLenFeature(shape: Sequence[int], dtype: int, default_value: Any) -> Feature:
    """A feature of that shape. Values that a record lacks are `default_value`.

    A string feature gives the bytes of one string. With the shape [n], or [-1] for any number, it
    gives a row for each of several, padded with zeros.
    """
    return _feature(shape, dtype, default_value, is_fixed=True)


@overload
def VarLenFeature(dtype: int, default_value: Any, /) -> Feature: ...
@overload
def VarLenFeature(partial_shape: Sequence[int], dtype: int, default_value: Any, /) -> Feature: ...
def VarLenFeature(*args: Any) -> Feature:
    """A feature with as many values as the record has, so that the default is never needed.

    With `partial_shape`, they come in rows of that shape.
    """
    if len(args) not in (2, 3):
        raise BadTypeError("expected VarLenFeature([partial_shape,] dtype, default_value)")
    return _feature(args[0] if len(args) == 3 else (), args[-2], args[-1], is_fixed=False)
