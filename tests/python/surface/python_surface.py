"""Describes Headrace's Python modules, in the same words on every version of Python."""

import ast
import enum
import functools
import importlib
import inspect
import pkgutil
import textwrap
from inspect import Parameter
from pathlib import Path
from types import ModuleType

import headrace

PACKAGE = str(Path(headrace.__file__).parent)
NOT_PROTOCOLS = ("__init__", "__new__", "__annotate_func__")  # the last is made by Python 3.14

# The record of commands describes what this package promises.
LEFT_OUT = {"headrace.cli"}

WITHOUT_FILES = ["headrace.experimental.dynamic.random"]

# One of each kind that is made from the registry, for the arguments that its mode adds.
EXAMPLES = [
    "fn.flip",
    "experimental.dynamic.flip",
    "experimental.dynamic.ops.Flip",
    "experimental.dynamic.random.coin_flip",
    "experimental.dynamic.readers.File",
    "experimental.eager.flip",
    "experimental.eager.readers.sequence",
]

# Classes that users never name, but whose objects they hold.
RETURNED = {
    "Pipeline.stats()": "headrace._profiling.stats:Stats",
    "Pipeline.stats().stages[]": "headrace._profiling.stats:StageStats",
    "Pipeline.stats().stages[].operators[]": "headrace._profiling.stats:OperatorStats",
    "ops.*": "headrace._graph.wrappers:Operator",
}


def literal(value):
    """One word. Only plain values are spelled out."""
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(literal, value))}]"
    if value is None or isinstance(value, int | float | str | bytes):
        return repr(value).replace(" ", r"\x20").replace("@", r"\x40").replace("!", r"\x21")
    return "..."


def is_code(value):
    return callable(value) and not isinstance(value, enum.Enum)


def is_ours(value):
    module = getattr(value, "__module__", None) or ""
    return module.startswith("headrace") and module != "headrace._native"


def public_modules(module=headrace):
    yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", []), f"{module.__name__}."):
        is_private = "._" in found.name or found.name.startswith("headrace.lib")  # libdali.so
        if not is_private and found.name not in LEFT_OUT:
            yield from public_modules(importlib.import_module(found.name))


def public_names(module):
    """Without `__all__`, whatever a module imports is public too."""
    own = vars(module)
    if "__all__" in own:
        return own["__all__"]
    if "__getattr__" in own:  # the rest come from the registry, which has its own record
        return own.get("_WRITTEN_BY_HAND", ())
    return [name for name in own if name[0] != "_"]


def parameters(function, skip=0):
    words = []
    for place, parameter in enumerate(list(inspect.signature(function).parameters.values())[skip:]):
        ending = "!" if parameter.default is Parameter.empty else f"={literal(parameter.default)}"
        words.append(
            {
                Parameter.POSITIONAL_ONLY: f"{place + 1}:{ending}",
                Parameter.POSITIONAL_OR_KEYWORD: f"{place + 1}:{parameter.name}{ending}",
                Parameter.VAR_POSITIONAL: f"{place + 1}:*",
                Parameter.KEYWORD_ONLY: f"{parameter.name}{ending}",
                Parameter.VAR_KEYWORD: "**",
            }[parameter.kind]
        )
    return words


def fields(cls):
    """What the class annotates, and what its methods assign to `self`."""
    try:
        nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls))))
    except (OSError, TypeError):  # made by a function
        nodes = []
    assigned = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and getattr(node.value, "id", "") == "self"
    }
    return assigned | set(inspect.get_annotations(cls))


def is_written_here(member):
    function = getattr(member, "__func__", getattr(member, "fget", member))
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and code.co_filename.startswith(PACKAGE)


def describe_class(path, cls, homes):
    lineage = [base for base in cls.__mro__ if is_ours(base)]
    words = ["class"]
    for base in cls.__mro__[1:]:
        is_known = id(base) in homes or base.__module__ == "builtins"
        if is_known and base not in Exception.__mro__:
            words.append(f"is:{base.__name__}")
    members = {name: member for base in reversed(lineage) for name, member in vars(base).items()}
    attributes = {name for base in lineage for name in fields(base)}
    record = {}
    if issubclass(cls, enum.Enum):
        words += [f".{name}={literal(item.value)}" for name, item in cls.__members__.items()]
        members = {name: member for name, member in members.items() if is_written_here(member)}
    elif "(" not in path and (constructor := members.get("__init__") or members.get("__new__")):
        words += parameters(getattr(constructor, "__func__", constructor), skip=1)
    for name, member in members.items():
        if isinstance(member, functools.partialmethod | classmethod | staticmethod):
            kind = "def" if isinstance(member, functools.partialmethod) else "static"
        else:
            kind = "def" if inspect.isfunction(member) else None
        if name in ("__call__", "__getitem__") or (kind and name[0] != "_"):
            record[f"{path}.{name}"] = [kind, *parameters(getattr(cls, name), skip=kind == "def")]
        elif name[0] != "_":
            attributes.add(name)
        elif name.endswith("__") and name not in NOT_PROTOCOLS and is_written_here(member):
            words.append(name)
    attributes = sorted(name for name in attributes if name[0] != "_")
    return {path: words + [f".{name}" for name in attributes], **record}


def describe():
    modules = list(public_modules())
    modules += map(importlib.import_module, WITHOUT_FILES)
    things = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in modules
        for name in public_names(module)
    }
    things |= {f"headrace.{path}": pkgutil.resolve_name(name) for path, name in RETURNED.items()}
    things |= {f"headrace.{path}": pkgutil.resolve_name(f"headrace:{path}") for path in EXAMPLES}
    things |= {module.__name__: module for module in modules}
    things = {path.removeprefix("headrace."): things[path] for path in sorted(things)}

    # What has several names is described under the one nearest to where it is written.
    def nearness(path):
        written_in = getattr(things[path], "__module__", None) or ""
        return len(set(path.split(".")[:-1]) & set(written_in.split(".")))

    paths = sorted(reversed(things), key=nearness)
    homes = {id(things[path]): path for path in paths if is_code(things[path])}
    record = {}
    for path, value in things.items():
        if isinstance(value, ModuleType):
            record[path] = ["module" if value.__name__.startswith("headrace") else "foreign"]
        elif homes.get(id(value), path) != path:
            record[path] = [f"same:{homes[id(value)]}"]
        elif not is_code(value) or value is str:
            record[path] = ["value"] if path.startswith("version.") else ["value", literal(value)]
        elif not is_ours(value):
            record[path] = ["foreign"]
        elif inspect.isclass(value):
            record |= describe_class(path, value, homes)
        else:
            record[path] = ["def", *parameters(value)]
    return record
