"""Asks this package's own modules, schemas and signatures whether they have what a program uses."""

import dis
import functools
import importlib
import inspect
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

from ... import _native, fn, ops
from ..._base.missing import not_built, suggestion
from ..._graph.catalog import get_schema
from ...pipeline import Pipeline, pipeline_def
from ...pipeline._decorator import GRAPH_OPTIONS
from .report import Finding, Status
from .values import Constants, Feature, Instance, Opaque, Several, Value

ROOT = Feature("", importlib.import_module("headrace"))
PIPELINE = Feature("Pipeline", Pipeline)
PIPELINE_DEF = Feature("pipeline_def", pipeline_def)

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)

# Functions and classes that hand their `**kwargs` on, and what takes those.
_PASSES_KEYWORDS_TO: dict[Any, Any] = {
    pipeline_def: Pipeline,
    ops.ExternalSource: fn.external_source,
    fn.external_source: "ExternalSource",
    ops.PythonFunction: fn.python_function,
    ops.DLTensorPythonFunction: fn.dl_tensor_python_function,
    fn.dl_tensor_python_function: fn.python_function,
    fn.python_function: "PythonFunction",
}


def _cause(error: Exception, name: str) -> str:
    return str(error).removeprefix(f"{name}: ")


@functools.cache
def _assigned_by_methods(kind: type) -> set[str]:
    methods = (method for base in kind.__mro__ for method in vars(base).values())
    return {
        step.argval
        for method in methods
        if isinstance(method, FunctionType)
        for step in dis.get_instructions(method)
        if step.opname == "STORE_ATTR"
    }


def _out_of_reach(name: str, error: ImportError) -> Finding:
    reason = f"Headrace has it, but cannot look into it here: {error}"
    return Finding(Status.UNCHECKED, name, reason=reason)


def _module_member(module: ModuleType, attribute: str, name: str) -> tuple[Any, Finding | None]:
    try:
        return getattr(module, attribute), None
    except AttributeError as error:
        reason = _cause(error, name)
    except ImportError as error:  # it is loaded on first use, and needs an optional package
        return None, _out_of_reach(name, error)
    fullname = f"{module.__name__}.{attribute}"
    try:
        return importlib.import_module(fullname), None
    except ImportError as error:
        if error.name is None and isinstance(error, ModuleNotFoundError):
            return None, Finding(Status.UNSUPPORTED, name, reason=_cause(error, name))
        if error.name != fullname:
            return None, _out_of_reach(name, error)
    if reason.startswith("module "):
        reason = "Headrace has no such name" + suggestion(attribute, dir(module))
    is_operator = name.startswith(("fn.", "ops."))
    return None, Finding(Status.UNSUPPORTED, name, reason=reason, may_be_a_plugins=is_operator)


def has(owner: Feature, attribute: str) -> bool:
    """Whether it has the attribute or, if it is a class, its instances do."""
    parent = owner.target
    is_assigned = isinstance(parent, type) and attribute in _assigned_by_methods(parent)
    return is_assigned or hasattr(parent, attribute)


def instance_data(data: Feature) -> Value:
    """Of an instance's data, only an iterator's pipelines lead further."""
    return Several(Instance(PIPELINE)) if data.name.endswith("Iterator._pipes") else None


def member(owner: Feature, attribute: str) -> tuple[Value, Finding | None]:
    """What `owner.attribute` is, and the problem with it if there is one."""
    name, parent = f"{owner.name}.{attribute}".lstrip("."), owner.target
    if isinstance(parent, ModuleType):
        target, problem = _module_member(parent, attribute, name)
        if problem:
            return Opaque(), problem
    elif has(owner, attribute):
        target = getattr(parent, attribute, None)
    else:
        reason = "Headrace has no such name" + suggestion(attribute, dir(parent))
        return Opaque(), Finding(Status.UNSUPPORTED, name, reason=reason)

    if isinstance(target, FunctionType) and hasattr(target, "unbuilt"):
        return Opaque(), Finding(Status.UNSUPPORTED, name, reason=str(not_built(target.unbuilt)))
    # These two have several paths, and are reported under one.
    name = "Pipeline" if target is Pipeline else "pipeline_def" if target is pipeline_def else name
    return Feature(name, target), None


def is_operator_class(feature: Feature) -> bool:
    return isinstance(feature.target, type) and feature.name.startswith("ops.")


def decorates_graphs(feature: Feature) -> bool:
    return feature.target is pipeline_def or feature.name == "plugin.jax.data_iterator"


def _schema(target: Any) -> _native.Schema | None:
    return get_schema(target.schema_name) if hasattr(target, "schema_name") else None


def _keywords(target: Any) -> set[str] | None:
    """Those that a call may have; None if that cannot be told."""
    if isinstance(target, str):
        return {info.name for info in get_schema(target).arguments}
    if schema := _schema(target):
        return {"device", "name", "preserve", *(info.name for info in schema.arguments)}
    try:
        parameters = inspect.signature(target).parameters.values()
    except (TypeError, ValueError):
        return None
    named = {parameter.name for parameter in parameters if parameter.kind in _NAMED}
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
        return named
    further = _keywords(_PASSES_KEYWORDS_TO[target]) if target in _PASSES_KEYWORDS_TO else None
    own = GRAPH_OPTIONS if target is pipeline_def else ()
    return None if further is None else {*named, *further, *own}


def _device_findings(name: str, schema: _native.Schema, value: Value) -> Iterator[Finding]:
    offered = " or ".join(f'"{backend}"' for backend in schema.backends)
    if not isinstance(value, Constants):
        if len(schema.backends) > 1:
            yield Finding(Status.SUPPORTED, name, "device")
        else:
            reason = f"the device is not a constant here, and must be {offered}"
            yield Finding(Status.UNCHECKED, name, "device", reason)
        return
    for device in value.choices:
        if device in schema.backends:
            yield Finding(Status.SUPPORTED, name, f'device="{device}"')
        else:
            yield Finding(Status.UNSUPPORTED, name, f'device="{device}"', f"it runs on {offered}")


def call_findings(callee: Feature, keywords: Mapping[str, Value]) -> Iterator[Finding]:
    name, known, schema = callee.name, _keywords(callee.target), _schema(callee.target)
    if known is None:
        return
    for keyword, value in keywords.items():
        if keyword == "**":
            yield Finding(Status.UNCHECKED, name, "**", "the arguments' names are not written here")
        elif keyword not in known:
            reason = "there is no such argument" + suggestion(keyword, known)
            yield Finding(Status.UNSUPPORTED, name, keyword, reason)
        elif keyword == "device" and schema:
            yield from _device_findings(name, schema, value)
        else:
            yield Finding(Status.SUPPORTED, name, keyword)
