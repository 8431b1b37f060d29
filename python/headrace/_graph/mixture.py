"""`fn.mixture`, which takes and gives nodes in any structure that a reader has."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import BadValueError
from .arguments import convert_arguments
from .call import call_operator, infer_device
from .catalog import get_schema

_NAME = "fn.mixture"


def _keys(source: Any) -> Sequence[Any] | None:
    if isinstance(source, Mapping):
        return list(source)
    return range(len(source)) if isinstance(source, list | tuple) else None


def _in_words(keys: Sequence[Any] | None) -> str:
    if keys is None:
        return "is one node"
    return f"has {len(keys)} value(s)" if isinstance(keys, range) else f"has the keys {keys}"


def mixture(*sources: Any, weights: Sequence[float], name: str | None = None) -> Any:
    """Takes each sample from one of several data sets, by weight. DALI has no such operator.

    Only the readers and operators of a sample's own source run for it. Under a Loader, an epoch
    ends when the first source has given all its samples, unless `steps_per_epoch` is set.

    Parameters
    ----------
    sources : node, or tuple or dict of nodes
        Each comes from readers of its own, and all have the same form, as has the result. Values
        in the same place must have the same type and number of axes.
    weights : list of float
        Each source's share of the samples. They need not add up to 1.
    name : str, optional
        The operator's name.
    """
    if not sources:
        raise BadValueError(f"{_NAME}: there are no sources")
    keys = _keys(sources[0])
    inputs: list[Any] = []
    for number, source in enumerate(sources):
        own = _keys(source)
        if type(own) is not type(keys) or set(own or ()) != set(keys or ()):
            raise BadValueError(
                f"{_NAME}: source 0 {_in_words(keys)}, but source {number} {_in_words(own)}"
            )
        inputs += [source] if keys is None else [source[key] for key in keys]

    count = len(inputs) // len(sources)
    schema = get_schema("Mixture")
    arguments = convert_arguments(schema, _NAME, {"weights": weights, "num_outputs": count})
    mixed = call_operator(schema, _NAME, inputs, arguments, device=infer_device(inputs), name=name)
    if keys is None:
        return mixed
    nodes = [mixed] if count == 1 else mixed
    return tuple(nodes) if isinstance(keys, range) else dict(zip(keys, nodes, strict=True))
