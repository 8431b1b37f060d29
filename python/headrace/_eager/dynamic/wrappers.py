"""The class or the function that stands for an operator's schema."""

import functools
from typing import Any

from ... import _native
from ..._graph import catalog
from .. import functions
from ..call import is_reader
from . import operators
from .classes import Operator
from .readers import Reader


@functools.cache
def _class_of(schema_name: str) -> type[Operator]:
    schema = catalog.get_schema(schema_name)
    made = type("", (Reader if is_reader(schema) else Operator,), {"_schema": schema})
    path = f"dynamic.ops.{catalog.class_path(schema_name)}"
    keywords = ["max_batch_size", "name", "device", "num_inputs"]
    functions.document(made, schema, path, keywords + ["enable_checkpointing"] * is_reader(schema))
    return made


def make_class(schema: _native.Schema) -> type[Operator]:
    return _class_of(schema.name)


def public_path(schema_name: str) -> str:
    """In `dynamic` itself, readers are classes and the other operators are functions."""
    is_class = is_reader(catalog.get_schema(schema_name))
    return (catalog.class_path if is_class else catalog.function_path)(schema_name)


def make_public(schema: _native.Schema) -> Any:
    return make_class(schema) if is_reader(schema) else operators.make_function(schema)
