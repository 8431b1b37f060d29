"""Finds a project's scripts and notebooks, and parses them."""

import ast
import functools
import json
import os
import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

from .report import Place

Piece = tuple[int | None, ast.Module]  # a script, or a notebook's cell with its number

_NOT_THE_PROJECT = {"__pycache__", "node_modules", "site-packages", "dist-packages"}
_TIMED = re.compile(r"^(\s*)%(?:time|timeit)\s+(?!-)")
_COMMAND = re.compile(r"^(\s*)(?:[%!?](?!=)|[\w, ]+=\s*[%!]|[\w.]+\?+\s*$).*")
_NOTEBOOK = re.compile(rb'\s*{\s*"(cells|metadata|nbformat)"')
_PYTHON_CELLS = ("%%time", "%%capture", "%%writefile", "%%file", "%%prun")


def _is_skipped(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return folder.name.startswith(".") or folder.name in _NOT_THE_PROJECT or is_environment


def find(path: Path, complain: Callable[[Place, str], None]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return

    def unreadable(error: OSError) -> None:
        complain(Place(error.filename), error.strerror or str(error))

    for folder, folders, names in os.walk(path, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not _is_skipped(Path(folder, name)))
        files = (
            Path(folder, name) for name in sorted(names) if name.lower().endswith((".py", ".ipynb"))
        )
        yield from (file for file in files if file.is_file())


def _parse(text: str | bytes) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about the program's style
        return ast.parse(text)


def _parse_cell(text: str) -> ast.Module:
    """Leaves out IPython's own syntax, and keeps the numbers of the lines."""
    try:
        return _parse(text)
    except SyntaxError:
        start = text.lstrip()
        if start.startswith("%%") and not start.startswith(_PYTHON_CELLS):
            return _parse("")
    lines, is_continued = [], False
    for line in text.split("\n"):
        python = "" if is_continued else _COMMAND.sub(r"\1pass", _TIMED.sub(r"\1", line))
        is_continued = python != line and line.endswith("\\")
        lines.append(python)
    return _parse("\n".join(lines))


def _cells(content: bytes) -> list[tuple[int, str]]:
    try:
        cells = enumerate(json.loads(content)["cells"], 1)
        return [(n, "".join(cell["source"])) for n, cell in cells if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError("it is not a Jupyter notebook of format 4") from None


def parse(path: Path, complain: Callable[[Place, str], None]) -> list[Piece]:
    """The pieces that can be parsed."""
    pieces: list[Piece] = []

    def add(cell: int | None, parser: Callable[[], ast.Module]) -> None:
        try:
            pieces.append((cell, parser()))
        except SyntaxError as error:
            complain(Place(str(path), cell, error.lineno), error.msg)
        except (RecursionError, MemoryError):
            complain(Place(str(path), cell), "it is nested too deeply")

    try:
        content = path.read_bytes()
        # A notebook under another name would parse as Python: one dict, which uses nothing.
        if path.suffix.lower() != ".ipynb" and not _NOTEBOOK.match(content):
            add(None, functools.partial(_parse, content))
        else:
            for number, text in _cells(content):
                add(number, functools.partial(_parse_cell, text))
    except (OSError, ValueError) as error:
        complain(Place(str(path)), getattr(error, "strerror", None) or str(error))
    return pieces
