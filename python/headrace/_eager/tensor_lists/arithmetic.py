"""Arithmetic on TensorLists, which is off until it is asked for."""

from typing import Any, ClassVar

from ...errors import BadTypeError
from ...tensors._batch import TensorList
from .. import cache, functions
from ..expressions import operator_methods
from .operators import RESOURCES, wrap


def apply(function: str, display_name: str, *values: Any) -> Any:
    if not any(isinstance(value, TensorList) for value in values):
        raise BadTypeError(f"{display_name}: one operand must be a TensorList")
    try:
        operands = [
            value._handle if isinstance(value, TensorList) else functions.constant(value)
            for value in values
        ]
    except BadTypeError as error:
        raise BadTypeError(
            f"{display_name}: operands must be TensorLists, numbers or arrays: {error}"
        ) from None
    call, _ = functions.arithmetic_call(function, display_name, operands)
    return wrap(call, cache.run(call, RESOURCES))


# With a priority, NumPy leaves `array * batch` to the batch.
_ATTRIBUTES = {**operator_methods(apply), "__array_priority__": 100}


class arithmetic:
    """Turns Python's operators on TensorLists on or off, for all threads.

    The setting lasts until it is changed again or, in a `with` statement, until that ends.
    """

    enabled: ClassVar[bool] = False

    def __init__(self, enabled: bool = True) -> None:
        self._before = arithmetic.enabled
        self._switch(bool(enabled))

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        self._switch(self._before)

    @staticmethod
    def _switch(enabled: bool) -> None:
        if enabled == arithmetic.enabled:
            return
        arithmetic.enabled = enabled
        for name, attribute in _ATTRIBUTES.items():
            if enabled:
                setattr(TensorList, name, attribute)
            else:
                delattr(TensorList, name)
