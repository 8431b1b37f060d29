"""Loads plugins: shared libraries whose operators then appear in `fn` and `ops`."""

import os
import sys
from importlib.util import find_spec
from typing import NamedTuple

from . import _native
from ._base.origin import pass_on_warnings, warn

__all__ = ["Plugin", "load_directory", "load_library", "loaded"]

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_ENTRY_POINTS = "headrace.plugins"


class Plugin(NamedTuple):
    path: str
    abi: int
    operators: list[str]  # by schema name


def load_library(library_path: _Path, global_symbols: bool = False) -> None:
    """Adds all of a library's operators, or raises RuntimeError and adds none.

    A name without a slash is looked for where the system's loader looks, and so not in the current
    folder; a `Path` is always taken as a path. With `global_symbols`, libraries that are loaded
    later may use this one's symbols.
    """
    if isinstance(library_path, os.PathLike):  # Path("./x.so") has lost its slash
        library_path = os.path.join(os.curdir, os.fsdecode(library_path))
    _native.load_library(library_path, bool(global_symbols), False)
    pass_on_warnings()


def load_directory(plugin_dir_path: _Path, global_symbols: bool = False) -> None:
    """Loads each libdali_*.so under a folder, in order of path, up to the first that fails."""
    try:
        _native.load_directory(plugin_dir_path, bool(global_symbols), False)
    finally:
        pass_on_warnings()


def loaded() -> list[Plugin]:
    """The plugins of this process, in order of loading."""
    plugins = [Plugin(*fields) for fields in _native.loaded_plugins()]
    pass_on_warnings()
    return plugins


def _offering_packages() -> list[str]:
    from importlib.metadata import distributions

    # Python itself puts the current folder first, unasked.
    path = sys.path[1:] if sys.path and os.path.abspath(sys.path[0]) == os.getcwd() else sys.path
    return sorted(
        {
            entry.value
            for package in distributions(path=path)
            if _ENTRY_POINTS in (package.read_text("entry_points.txt") or "")
            for entry in package.entry_points.select(group=_ENTRY_POINTS)
        }
    )


def _load_package(name: str) -> None:
    """Does not import the package, which may well import Headrace."""
    top, *inner = name.split(".")
    spec = find_spec(top)
    roots = (spec and spec.submodule_search_locations) or ()
    folders = [folder for root in roots if os.path.isdir(folder := os.path.join(root, *inner))]
    if not folders:
        warn(f"the `{_ENTRY_POINTS}` entry point {name!r} does not name an installed package")
    for folder in folders:
        _native.load_directory(folder, False, True)


def _load_defaults() -> None:
    """No failure here may keep Headrace from being imported."""
    _native.load_default_plugins()
    try:
        for name in _offering_packages() if _native.uses_default_plugin_folder() else ():
            _load_package(name)
    except (OSError, ValueError, TypeError) as error:
        warn(f"cannot look for packages that offer plugins: {error}")
    pass_on_warnings()
