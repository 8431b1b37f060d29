"""The states of readers and generators, kept together. docs/formats.md describes the file."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from ... import _native
from ...errors import BadTypeError, BadValueError, Error, MissingFileError, UnknownNameError
from .numbered_files import NumberedFiles

_FORMAT = "headrace.dynamic.checkpoint"
_VERSION = 1
_UNNAMED = "__op_"


class _Saved(NamedTuple):
    state: Any
    type_name: str | None  # of the object that it came from, if that is known


def _type_name(op: Any) -> str:
    return type(op).__qualname__


def _parse(data: str | bytes) -> dict[str, _Saved]:
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadValueError(f"it is not JSON: {error}") from None
    match content:
        case {"format": kind, "version": version} if kind == _FORMAT and version != _VERSION:
            raise BadValueError(f"it has version {version!r}, and this Headrace reads {_VERSION}")
        case {"format": kind, "version": _, "states": dict(states)} if kind == _FORMAT:
            return {key: _parse_entry(key, entry) for key, entry in states.items()}
        case {"version": _, "states": _} if "format" not in content:
            raise BadValueError("DALI saved it, and its states describe DALI's own generators")
    raise BadValueError("it is not a checkpoint of the dynamic mode")


def _parse_entry(key: str, entry: Any) -> _Saved:
    match entry:
        case {"state": str(state), "type": str() | None as type_name}:
            return _Saved(state, type_name)
    raise BadValueError(f"its entry {key!r} is damaged")


class Checkpoint:
    """The states of readers, generators and other objects that have `get_state` and `set_state`.

    To save, `register` the objects, and then `collect` and `save`. To resume, `load` first: each
    object then gets its state when it is registered.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forgets all objects and states."""
        self._ops: dict[str, Any] = {}
        self._saved: dict[str, _Saved] = {}
        self._unapplied: set[str] = set()
        self._is_complete = self._is_loaded = False

    @property
    def is_complete(self) -> bool:
        """Whether the states come from `collect`. No further object can be registered then."""
        return self._is_complete

    @property
    def is_loaded(self) -> bool:
        """Whether the states come from `load` or `deserialize`."""
        return self._is_loaded

    @property
    def names(self) -> tuple[str, ...]:
        """The keys of the registered objects."""
        return tuple(self._ops)

    def __len__(self) -> int:
        return len(self._ops)

    def __contains__(self, name: object) -> bool:
        return str(name) in self._ops

    def register(self, op: Any, name: str | None = None) -> str:
        """Adds an object, gives it any state that waits for it, and returns its key.

        Without a `name`, the key is "__op_0", "__op_1" and so on, so the order of the calls
        matters. With the name of another object of the same class, it replaces that one.
        """
        if not (hasattr(op, "get_state") and hasattr(op, "set_state")):
            raise BadTypeError(f"{_type_name(op)} has no `get_state` and `set_state`")
        key = self._key_for(op, name)
        if key in self._ops:
            if type(old := self._ops[key]) is not type(op):
                raise BadTypeError(f"{key!r} is a {_type_name(old)}, not a {_type_name(op)}")
        elif self._is_complete:
            raise Error(f"{key!r} cannot be registered after `collect`; call `clear` first")
        elif self._is_loaded and key not in self._saved:
            raise UnknownNameError(
                f"the checkpoint has no state for {key!r}, only for {list(self._saved)}"
            )
        self._apply(key, op)
        self._ops[key] = op
        return key

    def _key_for(self, op: Any, name: str | None) -> str:
        known = next((key for key, other in self._ops.items() if other is op), None)
        if name is None:
            return known or f"{_UNNAMED}{len(self._ops)}"
        if not isinstance(name, str):
            raise BadTypeError(f"`name` must be a string, not {name!r}")
        if not name or name.startswith(_UNNAMED):
            raise BadValueError(f'`name` must not be empty or start with "{_UNNAMED}": {name!r}')
        if known not in (None, name):
            raise Error(f"{name!r} is already registered as {known!r}")
        return name

    def _apply(self, key: str, op: Any) -> None:
        if key not in self._unapplied:
            return
        state, type_name = self._saved[key]
        if type_name not in (None, _type_name(op)):
            raise BadTypeError(f"the state of {key!r} is of a {type_name}, not a {_type_name(op)}")
        op.set_state(state)
        self._unapplied.remove(key)

    def get_state(self, name: str) -> Any:
        """The state that is held for a registered object, or None."""
        if name not in self:
            raise UnknownNameError(f"nothing is registered as {name!r}")
        saved = self._saved.get(str(name))
        return saved.state if saved else None

    def set_state(self, name: str, value: Any, op_type: type | str | None = None) -> None:
        """Holds a state until `register` or `restore` applies it, to an object of `op_type`."""
        if self._is_complete and name not in self:
            raise UnknownNameError(f"nothing is registered as {name!r}")
        if op_type is not None and not isinstance(op_type, (type, str)):
            raise BadTypeError(f"`op_type` must be a class or its name, not {op_type!r}")
        type_name = op_type.__qualname__ if isinstance(op_type, type) else op_type
        self._saved[str(name)] = _Saved(value, type_name)
        self._unapplied.add(str(name))

    def _require_owners(self) -> None:
        if orphans := sorted(self._saved.keys() - self._ops.keys()):
            raise Error(f"the checkpoint has states for {orphans}, which are not registered")

    def collect(self) -> None:
        """Takes the present state of each registered object."""
        self._require_owners()
        self._saved = {k: _Saved(op.get_state(), _type_name(op)) for k, op in self._ops.items()}
        self._unapplied.clear()
        self._is_complete, self._is_loaded = True, False

    def restore(self) -> None:
        """Gives the registered objects the states that were loaded or set since."""
        self._require_owners()
        if self._saved and (lacking := sorted(self._ops.keys() - self._saved.keys())):
            raise Error(f"the checkpoint has no state for {lacking}")
        for key, op in self._ops.items():
            self._apply(key, op)

    def serialize(self) -> str:
        """The states, as JSON."""
        if not self._saved:
            raise Error("the checkpoint is empty; `register` something and `collect` first")
        states = {k: {"state": str(v.state), "type": v.type_name} for k, v in self._saved.items()}
        return json.dumps({"format": _FORMAT, "version": _VERSION, "states": states}, indent=1)

    def deserialize(self, data: str | bytes) -> None:
        """Replaces the states with those from `serialize`."""
        self._take(data, "the checkpoint")

    def _take(self, data: str | bytes, source: str) -> None:
        try:
            self._saved = _parse(data)
        except BadValueError as error:
            raise BadValueError(f"cannot load {source}: {error}") from None
        self._unapplied = set(self._saved)
        self._is_complete, self._is_loaded = False, True

    def save(self, filename: str | os.PathLike[str]) -> str:
        """Writes a new file, whole or not at all, and returns its path.

        `filename` is a pattern such as "ckpt_{seq:04d}.json". `seq` becomes the next higher number.
        """
        content, path = self.serialize(), NumberedFiles(filename).next()
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        _native.write_file_atomically(path, content.encode())
        return path

    def load(self, filename: str | os.PathLike[str]) -> str:
        """Reads the file of that pattern that has the highest number, and returns its path."""
        path = NumberedFiles(filename).last()
        if path is None:
            raise MissingFileError(f"no checkpoint matches {os.fspath(filename)!r}")
        self._take(Path(path).read_bytes(), repr(path))
        return path
