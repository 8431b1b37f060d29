"""Makes `nvidia.dali` and its submodules other names of Headrace's modules.

This runs at the start of every Python process under `headrace run`, whatever its version and
whether or not it has Headrace, so it stands alone and imports little.
"""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import ModuleType
    from typing import Any

ALIAS = "nvidia.dali"


def _real_name(alias: str) -> str:
    return "headrace" + alias[len(ALIAS) :]


class AliasFinder:
    """Comes before all other finders, so that an installed DALI is never reached."""

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname != ALIAS and not fullname.startswith(ALIAS + "."):
            return None
        from importlib.util import find_spec

        if find_spec(_real_name(fullname)) is None:
            # None would send the other finders through Headrace's folder, under the wrong name.
            raise ModuleNotFoundError(
                f"{fullname} stands for {_real_name(fullname)} here, "
                f"and {sys.executable} has no such module",
                name=fullname,
            )
        return ModuleSpec(fullname, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # An import yields what it finds in sys.modules afterwards, so the real module keeps its
        # own name and spec.
        sys.modules[module.__name__] = import_module(_real_name(module.__name__))
        if module.__name__ == ALIAS:
            # As DALI's import does, for the libraries that link with -ldali and are opened later.
            import_module("headrace._native").load_dali_libraries()


class _NvidiaFolders:
    """Looks each time, for the packages that come into view as sys.path grows."""

    def __iter__(self) -> Iterator[str]:
        spec = PathFinder.find_spec("nvidia")
        return iter(spec.submodule_search_locations or () if spec else ())


class NvidiaFinder:
    """Comes after all other finders, and stands in for `nvidia` where there is no such package."""

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname != "nvidia":
            return None
        spec = ModuleSpec(fullname, None, is_package=True)
        spec.submodule_search_locations = _NvidiaFolders()  # type: ignore[assignment]
        return spec


def install() -> None:
    # By name, since this file is imported both on its own and as a part of the package.
    if not any(type(finder).__module__.endswith("headrace_alias") for finder in sys.meta_path):
        sys.meta_path.insert(0, AliasFinder())
        sys.meta_path.append(NvidiaFinder())
