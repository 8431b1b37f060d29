"""Modules whose operators and submodules come from the registry when they are first asked for.

No miss is remembered, so the operators that a plugin adds appear by themselves.
"""

import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .. import _native
from .._base import missing
from .._base.origin import pass_on_warnings
from . import catalog


class Namespace:
    """A tree of operators, such as `fn`. It is also the finder and loader of its modules."""

    def __init__(
        self,
        root: str,
        path_of: Callable[[str], str],
        wrap: Callable[[_native.Schema], Any],
        includes: Callable[[_native.Schema], bool] = lambda schema: True,
    ) -> None:
        self._includes = includes
        self._root = root
        self._path_of = path_of
        self._wrap = wrap
        sys.meta_path.insert(0, self)

    def _members(self, module: str, unlisted: bool = True) -> dict[str, _native.Schema | None]:
        """A submodule has no schema."""
        members: dict[str, _native.Schema | None] = {}
        schemas = catalog.public_schemas() + (catalog.unlisted_schemas() if unlisted else [])
        for schema in filter(self._includes, schemas):
            path = f"{self._root}.{self._path_of(schema.name)}"
            if path.startswith(module + "."):
                name, dot, _ = path.removeprefix(module + ".").partition(".")
                members.setdefault(name, None if dot else schema)
        return members

    def _refusals(self, module: str, name: str) -> str:
        """Tells of the plugins that have that member, or may have, and were refused."""
        lines = []
        for library, cause, operators in _native.refused_plugins():
            paths = (f"{self._root}.{self._path_of(operator)}." for operator in operators)
            if not operators or any(path.startswith(f"{module}.{name}.") for path in paths):
                verb = "is" if operators else "may be"
                lines.append(f"\nIt {verb} in {library}, which was refused: {cause}")
        pass_on_warnings()
        return "".join(lines)

    def names(self, module: str) -> list[str]:
        written = vars(sys.modules[module]).get("_WRITTEN_BY_HAND", ())
        return sorted({*self._members(module, unlisted=False), *written})

    def get(self, module: str, name: str) -> Any:
        if name == "__all__":
            return self.names(module)
        members = {} if name.startswith("__") else self._members(module)
        if name not in members:
            hint = missing.suggestion(name, members) if members else ""
            if not name.startswith("_"):
                hint += self._refusals(module, name)
            raise AttributeError(f"module {module!r} has no attribute {name!r}{hint}")
        schema = members[name]
        if schema is None:
            return importlib.import_module(f"{module}.{name}")
        return vars(sys.modules[module]).setdefault(name, self._wrap(schema))

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not fullname.startswith(self._root + "."):
            return None
        if self._members(fullname):
            return ModuleSpec(fullname, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(
            __getattr__=lambda name: self.get(module.__name__, name),
            __dir__=lambda: self.names(module.__name__),
        )
