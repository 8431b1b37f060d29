"""The registry's operators under their Python names."""

import re

from .. import _native
from ..errors import UnknownNameError

_WORD_START = re.compile(r"(?<=[^_])(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])")
_BEHIND_SYNTAX = (
    "_conditional__Split",
    "_conditional__Merge",
    "_conditional__Not_",
    "_conditional__ValidateLogical",
    "ArithmeticGenericOp",
    "SubscriptDimCheck",
    "TensorSubscript",
)
_ONE_WORD = {"b_box": "bbox", "mx_net": "mxnet", "tf_record": "tfrecord"}


def get_schema(name: str) -> _native.Schema:
    schema = _native.find_schema(name)
    if schema is None:
        raise UnknownNameError(f"there is no operator {name}; if it is a plugin's, load that first")
    return schema


def names_on(backend: str) -> list[str]:
    return [schema.name for schema in _native.schemas() if backend in schema.backends]


def cpu_ops() -> set[str]:
    """The schema names of the operators that run on the CPU, such as "readers__File"."""
    return set(names_on("cpu"))


def gpu_ops() -> set[str]:
    return set(names_on("gpu"))


def mixed_ops() -> set[str]:
    return set(names_on("mixed"))


def class_path(schema_name: str) -> str:
    """The path under `ops`: "decoders.ImageCrop" for "decoders__ImageCrop"."""
    return schema_name.replace("__", ".")


def function_path(name: str) -> str:
    """The path under `fn`, from a schema's name or a path under `ops`."""
    modules, dot, operator = class_path(name).rpartition(".")
    operator = _WORD_START.sub("_", operator).lower()
    for words, word in _ONE_WORD.items():
        operator = operator.replace(words, word)
    return modules + dot + operator


def is_private(schema: _native.Schema) -> bool:
    return schema.is_hidden or class_path(schema.name).rpartition(".")[2].startswith("_")


def unlisted_schemas() -> list[_native.Schema]:
    """The operators behind Python's syntax, which scripts also call by hand."""
    return list(map(get_schema, _BEHIND_SYNTAX))


def public_schemas() -> list[_native.Schema]:
    """Read afresh each time, since plugins add to them. Built-in ones come first, and so win."""
    public = (schema for schema in _native.schemas() if not is_private(schema))
    return sorted(public, key=lambda schema: not schema.is_built_in)
