"""Calls of operators on samples and batches, as the eager and dynamic modes make them."""

import functools
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _native
from .._base.arrays import import_array
from .._base.checks import positive_integer
from .._base.enums import TYPESTR
from .._base.streams import LEGACY_DEFAULT
from .._graph import catalog, describe, features
from .._graph.arguments import convert_arguments
from .._graph.constants import ScalarConstant, natural_type, to_array
from .._graph.node import DataNode
from .._graph.op_node import RANDOM_STATE
from ..errors import BadTypeError, BadValueError
from ..tensors._sample import TensorCPU
from . import cache, generator
from .call import Call, Resources, build, execute, is_reader
from .reader import Reader

Data = _native.Tensor | _native.Batch  # a tensor stands for each sample of the batch
_STATE_WORDS = 7  # as many as DALI passes


def constant(value: Any) -> _native.Tensor:
    """A number or an array, with the type that a graph would give it."""
    if type(value) is float or (type(value) is int and abs(value) < 2**31):
        return import_array(value, LEGACY_DEFAULT)  # the same result, much faster
    array = to_array(value)
    dtype = value.dtype if isinstance(value, ScalarConstant) else natural_type(array)
    return _native.from_buffer(array.astype(TYPESTR[dtype]))


@functools.cache
def _per_sample_names(schema_name: str) -> frozenset[str]:
    return frozenset(i.name for i in catalog.get_schema(schema_name).arguments if i.per_sample)


def _sort_arguments(
    schema: _native.Schema, display_name: str, given: Mapping[str, Any]
) -> tuple[dict[str, list[Any]], dict[str, Data]]:
    """The constant ones, and those that are data."""
    plain: dict[str, Any] = {}
    fed: dict[str, Data] = {}
    for name, value in given.items():
        handle = getattr(value, "_handle", None)
        if isinstance(value, DataNode):
            raise BadTypeError(f"{display_name}: argument `{name}` is a node of a graph, not data")
        if not isinstance(handle, Data):
            plain[name] = value
        elif name in _per_sample_names(schema.name) or isinstance(handle, _native.Batch):
            fed[name] = handle
        else:
            plain[name] = TensorCPU._wrap(_native.Batch.of([handle]).clone(True).sample(0))
    constants = {}
    for name, value in convert_arguments(schema, display_name, plain).items() if plain else ():
        if not isinstance(value, list):  # an array with more axes than a list has
            fed[name] = constant(plain[name])
        else:
            constants[name] = value
    return constants, fed


def _batch_size(display_name: str, data: Sequence[Data], asked: Any) -> int | None:
    sizes = {len(item) for item in data if isinstance(item, _native.Batch)}
    if asked is not None:
        sizes.add(positive_integer("batch_size", asked))
    if len(sizes) > 1:
        raise BadValueError(f"{display_name}: the batch sizes differ: {sorted(sizes)}")
    if 0 in sizes:
        raise BadValueError(f"{display_name}: the batch is empty")
    return sizes.pop() if sizes else None


def _backend(
    schema: _native.Schema, display_name: str, inputs: Sequence[Data], device: str | None
) -> str:
    on_gpu = [i for i, item in enumerate(inputs) if item.gpu_id is not None]
    if device is None:
        device = "gpu" if on_gpu else "cpu"
    if device not in ("cpu", "gpu", "mixed"):
        raise BadValueError(
            f'{display_name}: `device` must be "cpu", "gpu" or "mixed", not {device!r}'
        )
    if device == "gpu" and "gpu" not in schema.backends and "mixed" in schema.backends:
        device = "mixed"
    for i in on_gpu if device != "gpu" else ():
        if schema.inputs[min(i, len(schema.inputs) - 1)].device == "operator":
            raise BadValueError(
                f'{display_name}: input {i} is on the GPU, but device="{device}" reads host data'
            )
    return device


def make_call(
    schema: _native.Schema,
    display_name: str,
    inputs: Sequence[Data],
    arguments: Mapping[str, Any],
    device: str | None,
    batch_size: Any,
) -> tuple[Call, bool]:
    """Also says whether the results are batches, or else one sample each."""
    if len(inputs) > schema.max_inputs:
        raise BadValueError(
            f"{display_name}: expected at most {schema.max_inputs} input(s), got {len(inputs)}"
        )
    constants, fed = _sort_arguments(schema, display_name, arguments)
    size = _batch_size(display_name, [*inputs, *fed.values()], batch_size)

    def spread(item: Data) -> _native.Batch:
        return item if isinstance(item, _native.Batch) else _native.Batch.of([item] * (size or 1))

    call = Call(
        schema,
        display_name,
        _backend(schema, display_name, inputs, device),
        [spread(item) for item in inputs],
        constants,
        {name: spread(item) for name, item in fed.items()},
        size or 1,
    )
    return call, size is not None


def arithmetic_call(
    function: str, display_name: str, operands: Sequence[Data]
) -> tuple[Call, bool]:
    """Numbers are operands like any other, so that one pipeline serves all values."""
    schema = catalog.get_schema("ArithmeticGenericOp")
    call, is_batch = make_call(schema, display_name, operands, {}, None, None)
    words = " ".join([f"&{i}" for i in range(len(operands))])
    return call._replace(constants={"expression_desc": [f"{function}({words})"]}), is_batch


def _own_seed(call: Call) -> int | None:
    seed = call.constants.get("seed", [-1])
    return seed[0] if len(seed) == 1 and seed[0] != -1 else None


def seeded(call: Call, rng: generator.RNG | None) -> Call:
    """For a reader or a plugin, which draws from one seed for as long as it lives."""
    return call if _own_seed(call) is not None else call.with_seed(generator.draw(rng, None))


def _with_random_state(call: Call) -> Call:
    """For a plugin that asks for one. It follows from the call's seed."""
    if RANDOM_STATE not in _per_sample_names(call.schema.name) or RANDOM_STATE in call.per_sample:
        return call
    import numpy as np

    rng = generator.RNG(call.constants["seed"][0])
    state = _native.from_buffer(np.array([rng() for _ in range(_STATE_WORDS)], np.uint32))
    states = _native.Batch.of([state] * call.size)
    return call._replace(per_sample={**call.per_sample, RANDOM_STATE: states})


def run(call: Call, resources: Resources, rng: generator.RNG | None = None) -> list[_native.Batch]:
    if not call.schema.is_built_in:  # it may have state, which must not reach a later call
        call = _with_random_state(seeded(call, rng))
        return execute(build(call, resources, call.size), call)
    if not call.schema.is_random:
        return cache.run(call, resources)
    first = generator.draw(rng, _own_seed(call)) >> 1
    constants = {name: values for name, values in call.constants.items() if name != "seed"}
    return cache.run(call._replace(constants=constants), resources, range(first, first + call.size))


def open_reader(call: Call, resources: Resources) -> Reader:
    shuffles = any(call.constants.get("random_shuffle", ()))
    return Reader(seeded(call, None) if shuffles else call, resources)


def package(call: Call, outputs: Sequence[Any]) -> Any:
    """The one output, or a tuple of them; the TFRecord reader gives a dict."""
    if is_reader(call.schema) and features.are_taken_by(call.schema):
        return dict(zip(call.constants[features.NAMES], outputs, strict=True))
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def without_trailing_nones(inputs: Sequence[Any]) -> Sequence[Any]:
    while inputs and inputs[-1] is None:
        inputs = inputs[:-1]
    return inputs


def document(target: Any, schema: _native.Schema, path: str, keywords: Sequence[str]) -> None:
    """Names a function or a class, whose `keywords` replace those that only a graph needs."""
    graph_only = {name for name, *_ in describe.COMMON}
    source = describe.constructor_signature if isinstance(target, type) else describe.signature
    parameters = [p for p in source(schema).parameters.values() if p.name not in graph_only]
    parameters += [
        inspect.Parameter(k, inspect.Parameter.KEYWORD_ONLY, default=None) for k in keywords
    ]
    target.__signature__ = inspect.Signature(sorted(parameters, key=lambda p: p.kind))
    target.__module__, _, target.__name__ = f"headrace.experimental.{path}".rpartition(".")
    target.__qualname__ = target.__name__
    graph_name = f"fn.{catalog.function_path(schema.name)}"
    target.__doc__ = f"{schema.doc}\n\n`help({graph_name})` describes the arguments."
