"""Runs a pipeline's function with conditionals enabled."""

from collections.abc import Callable, Mapping
from typing import Any

from .._graph.node import DataNode
from .branches import Branch, inside
from .convert import convert


def define(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    whole_batch = Branch()

    def check(output: Any) -> None:
        if isinstance(output, DataNode):
            whole_batch.take(output)
        elif isinstance(output, Mapping):
            check(list(output.values()))
        elif isinstance(output, list | tuple):
            for item in output:
                check(item)

    with inside(whole_batch):
        outputs = convert(function)(*args, **kwargs)
    check(outputs)
    return outputs
