"""What a name in the program is known to stand for. None means that nothing is known."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .reading import Reader


@dataclass(frozen=True)
class Feature:
    """A module, class, function or constant of this package."""

    name: str  # without the package's
    target: Any = field(compare=False)


@dataclass(frozen=True)
class Opaque:
    """A part of DALI that has been reported as missing or out of reach, and all within it."""


@dataclass(frozen=True)
class Foreign:
    """A module from elsewhere, or something in it."""

    name: str


@dataclass(frozen=True)
class Constants:
    """One of these strings, numbers or Booleans."""

    choices: frozenset[Any]


@dataclass(eq=False)
class Module:
    """One of the program's."""

    file: str
    names: dict[str, Value]


@dataclass(eq=False)
class Function:
    """One of the program's. Its body is read again whenever a call passes it more of DALI."""

    node: ast.FunctionDef | ast.AsyncFunctionDef
    reader: Reader  # of the scope that defines it
    cell: int | None
    owner: Class | None
    decorator: Feature | None = None  # such as `pipeline_def`
    is_read: bool = False
    returns: Value = None
    arguments: dict[str, Value] = field(default_factory=dict)  # by parameter


@dataclass(eq=False)
class Class:
    """One of the program's. `members` has its instances' attributes too."""

    base: Feature | Class | None
    is_open: bool  # it has bases that are not followed
    members: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Instance:
    kind: Feature | Class
    assigned: dict[str, Value] = field(default_factory=dict)
    is_passed: bool = False  # to a function, which other calls may give other kinds of object


@dataclass(frozen=True)
class Several:
    """A list or tuple of like things."""

    item: Value


Value = (
    Feature | Opaque | Foreign | Constants | Module | Function | Class | Instance | Several | None
)


def texts(value: Value) -> list[str]:
    choices = value.choices if isinstance(value, Constants) else ()
    return sorted(choice for choice in choices if isinstance(choice, str))


def as_argument(value: Value) -> Value:
    """What a function learns from being passed it: only DALI's objects are followed."""
    if isinstance(value, Several):
        item = as_argument(value.item)
        return item and Several(item)
    if not isinstance(value, Instance):
        return None
    kind: Feature | Class | None = value.kind
    while isinstance(kind, Class):
        kind = kind.base
    return kind and Instance(value.kind, value.assigned, is_passed=True)


def item_of(value: Value) -> Value:
    """What a loop over it, or an index into it, gives."""
    return value.item if isinstance(value, Several) else None


def either(a: Value, b: Value) -> Value:
    """What a name stands for where two paths meet. A lead to DALI is kept."""
    if isinstance(a, Constants) and isinstance(b, Constants):
        return Constants(a.choices | b.choices)
    leads = [value for value in (a, b) if value is not None and not isinstance(value, Constants)]
    # A list wins, as after `if not isinstance(pipes, list): pipes = [pipes]`.
    return min(
        leads,
        key=lambda value: (isinstance(value, Foreign), not isinstance(value, Several)),
        default=None,
    )
