"""A choice among functions, made for each sample."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..._conditionals.branches import Branch, inside
from ..._conditionals.convert import convert
from ..._conditionals.runtime import choose
from ..._graph import scope
from ..._graph.node import DataNode
from ...errors import BadValueError

Result = TypeVar("Result")


def select(
    ops: Sequence[Callable[..., Result]],
    selected_op_idx: DataNode | int,
    *op_args: Any,
    **op_kwargs: Any,
) -> Result:
    """Gives each sample `ops[selected_op_idx](*op_args, **op_kwargs)`.

    A function sees only the samples that chose it. An index past either end picks that end.
    """
    if not ops:
        raise BadValueError("select: `ops` is empty")

    def among(first: int, last: int) -> Any:
        if first == last:
            return convert(ops[first])(*op_args, **op_kwargs)
        middle = (first + last) // 2
        is_low = selected_op_idx <= middle
        return choose(is_low, lambda: among(first, middle), lambda: among(middle + 1, last))

    with inside(scope.current_graph().branch or Branch()):
        result: Result = among(0, len(ops) - 1)
    return result
