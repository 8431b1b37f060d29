"""Operators as functions of tensors and batches."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ... import _native
from ..._graph import catalog
from ...errors import BadTypeError
from .. import functions
from ..call import Call, Resources
from ..generator import RNG
from . import data
from .context import placement
from .dtypes import DType, type_id


def prepare(
    schema: _native.Schema,
    display_name: str,
    inputs: Sequence[Any],
    arguments: Mapping[str, Any],
    device: Any,
    batch_size: int | None,
) -> tuple[Call, Resources, bool]:
    """Also says whether the results are batches."""
    kind, resources = placement(device)
    given = enumerate(functions.without_trailing_nones(inputs))
    call, is_batch = functions.make_call(
        schema,
        display_name,
        [data.operand(display_name, i, value) for i, value in given],
        {k: type_id(v) if isinstance(v, DType) else v for k, v in arguments.items()},
        kind,
        batch_size,
    )
    return call, resources, is_batch


def call_operator(
    schema: _native.Schema,
    display_name: str,
    /,
    *inputs: Any,
    batch_size: int | None = None,
    device: Any = None,
    **arguments: Any,
) -> Any:
    rng: RNG | None = arguments.pop("rng", None) if schema.is_random else None
    call, resources, is_batch = prepare(schema, display_name, inputs, arguments, device, batch_size)
    return functions.package(call, data.wrap(call, functions.run(call, resources, rng), is_batch))


def make_function(schema: _native.Schema) -> Callable[..., Any]:
    display_name = f"dynamic.{catalog.function_path(schema.name)}"

    def function(*inputs: Any, **arguments: Any) -> Any:
        return call_operator(schema, display_name, *inputs, **arguments)

    keywords = ["batch_size", "device", *(["rng"] if schema.is_random else [])]
    functions.document(function, schema, display_name, keywords)
    return function


def imread(filepaths: Any, /, *, device: Any = "cpu", **kwargs: Any) -> Any:
    """Reads and decodes an image or, for a list of paths, a batch of them.

    The paths may also be bytes in tensors or a batch. `kwargs` are those of `decoders.image`.
    """
    if isinstance(filepaths, data.Tensor | data.Batch):
        paths = filepaths
    else:
        try:
            if isinstance(filepaths, list | tuple):
                listed = [p if isinstance(p, data.Tensor) else os.fsencode(p) for p in filepaths]
                paths = data.as_batch(listed, "u8")
            else:
                paths = data.as_tensor(os.fsencode(filepaths))
        except TypeError as error:
            raise BadTypeError(f"dynamic.imread: {error}") from None
    files = call_operator(catalog.get_schema("io__file__Read"), "dynamic.imread", paths.cpu())
    decoder = catalog.get_schema("decoders__Image")
    return call_operator(decoder, "dynamic.imread", files, device=device, **kwargs)
