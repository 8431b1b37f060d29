"""The files that are generated from the operators' schemas."""

from pathlib import Path

from . import cpp, pages, stubs
from .operators import ROOT

_OWNED = (
    "docs/reference/*.md",
    "include/headrace/cpp/fn.hpp",
    "python/headrace/fn/**/*.pyi",
    "python/headrace/ops/**/*.pyi",
)


def changes() -> dict[Path, str | None]:
    """The new text of each file that is out of date, or None if it should go."""
    wanted = {
        ROOT / name: text for name, text in (pages.files() | stubs.files() | cpp.files()).items()
    }
    found = {path: path.read_text("utf-8") for pattern in _OWNED for path in ROOT.glob(pattern)}
    return {
        path: wanted.get(path) for path in {*wanted, *found} if wanted.get(path) != found.get(path)
    }
