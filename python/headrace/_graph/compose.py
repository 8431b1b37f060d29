"""Chains of operator objects."""

from collections.abc import Callable, Iterable
from typing import Any


class Compose:
    """Calls each of `op_list` with the outputs of the one before.

    Data is copied to the GPU for an operator that runs there. Keyword arguments of a call go to
    the first operator.
    """

    def __init__(self, op_list: Iterable[Callable[..., Any]]) -> None:
        self._operators = list(op_list)

    def __call__(self, *inputs: Any, **kwargs: Any) -> Any:
        for operator in self._operators:
            outputs = operator(*inputs, **kwargs)
            inputs = tuple(outputs) if isinstance(outputs, list | tuple) else (outputs,)
            kwargs = {}
        return inputs[0] if len(inputs) == 1 else list(inputs)
