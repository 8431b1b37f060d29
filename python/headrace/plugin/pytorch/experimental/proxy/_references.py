"""What stands for a pipeline's outputs until it has run."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, MutableMapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from types import ModuleType
from typing import Any

from torch.utils.data._utils.collate import default_collate_fn_map

from .....errors import BadValueError


@dataclass(eq=False)
class DALIOutputSampleRef:
    server: str
    output: int
    arguments: dict[str, Any]  # one object for all outputs of a call, also after pickling


@dataclass(eq=False)
class DALIOutputBatchRef:
    server: str
    output: int
    calls: list[dict[str, Any]]


Reference = DALIOutputSampleRef | DALIOutputBatchRef


def _collate(samples: Sequence[Any], *, collate_fn_map: Any = None) -> DALIOutputBatchRef:
    first = samples[0]
    for sample in samples:
        is_reference = isinstance(sample, DALIOutputSampleRef)
        if not is_reference or (sample.server, sample.output) != (first.server, first.output):
            raise BadValueError("a field of a batch must be one output of one proxy in all samples")
    return DALIOutputBatchRef(first.server, first.output, [each.arguments for each in samples])


default_collate_fn_map[DALIOutputSampleRef] = _collate


class Proxy:
    """Takes a sample for each external source, by name, and returns a reference for each output."""

    def __init__(self, server: str, inputs: Sequence[str], num_outputs: int) -> None:
        self._server, self._inputs, self._num_outputs = server, list(inputs), num_outputs

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if len(self._inputs) == 1 and len(args) == 1 and not kwargs:
            kwargs, args = {self._inputs[0]: args[0]}, ()
        if args or kwargs.keys() != set(self._inputs):
            raise BadValueError(
                f"the proxy takes {self._inputs} by name, but got {list(kwargs)} by name and "
                f"{len(args)} by position"
            )
        outputs = [DALIOutputSampleRef(self._server, i, kwargs) for i in range(self._num_outputs)]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def replace_references(data: Any, replace: Callable[[Reference], Any]) -> Any:
    """Lists, dicts and other objects change in place, and tuples are made anew."""
    seen: dict[int, tuple[Any, Any]] = {}  # the originals too, so that their ids stay taken

    def update(container: Any, items: Any) -> None:
        for key, item in list(items):
            if (new := visit(item)) is not item:
                container[key] = new

    def visit(value: Any) -> Any:
        if id(value) in seen:
            return seen[id(value)][1]
        seen[id(value)] = value, value
        if isinstance(value, Reference):
            seen[id(value)] = value, replace(value)
        elif isinstance(value, tuple):
            items = [visit(item) for item in value]
            if any(new is not old for new, old in zip(items, value, strict=True)):
                seen[id(value)] = value, getattr(value, "_make", type(value))(items)
        elif isinstance(value, list | deque):
            update(value, enumerate(value))
        elif isinstance(value, MutableMapping):
            update(value, value.items())
        elif is_dataclass(value) and not hasattr(value, "__dict__"):  # it has slots
            for field in fields(value):
                if (new := visit(old := getattr(value, field.name, None))) is not old:
                    object.__setattr__(value, field.name, new)
        elif hasattr(value, "__dict__") and not isinstance(value, type | ModuleType):
            update(vars(value), vars(value).items())
        return seen[id(value)][1]

    return visit(data)
