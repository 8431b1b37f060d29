"""Includes follow the layers that docs/architecture.md lists."""

import functools
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SUFFIXES = {".c", ".cc", ".cu", ".cuh", ".h"}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)


def sources(folder):
    found = sorted(path for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES)
    assert found
    return found


def layer_of(path):
    """Such as "src/core", or "include"."""
    top, folder, *_ = path.relative_to(ROOT).parts
    return f"src/{folder}" if top == "src" else top


def layers():
    """From the lowest."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\|([^|]*)", section, re.MULTILINE)
    return re.findall(r"`(src/\w+)", "".join(first_cells))


@functools.cache
def includes(path):
    """The project's own headers, however their names are written."""
    folders = path.parent, ROOT / "src", ROOT / "include"
    candidates = (folder / name for name in INCLUDE.findall(path.read_text()) for folder in folders)
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def reach(path):
    seen, waiting = set(), [path]
    while waiting:
        new = set(includes(waiting.pop())) - seen
        seen |= new
        waiting += new
    return sorted(seen)


def offences(files, headers_of, is_allowed):
    return [
        f"{file.relative_to(ROOT)} includes {header.relative_to(ROOT)}"
        for file in files
        for header in headers_of(file)
        if not is_allowed(layer_of(file), layer_of(header))
    ]


def test_each_folder_has_a_layer():
    assert {layer_of(path) for path in sources("src")} == set(layers())


def test_each_folder_uses_only_those_before_it():
    order = layers()

    def is_allowed(user, used):
        if used == "include":
            return user in ("src/plugin", "src/capi", "src/python")
        if (user, used) == ("src/graph", "src/ops"):
            return False  # it knows operators only through the registry
        return used in order[: order.index(user) + 1]

    assert offences(sources("src"), includes, is_allowed) == []


def test_operator_headers_stay_out_of_cuda_files():
    """They would make nvcc several times slower."""
    files = [path for path in sources("src") if path.suffix in (".cu", ".cuh")]
    assert offences(files, reach, lambda _, used: used not in ("src/op", "src/ops")) == []


def test_public_headers_use_only_each_other():
    assert offences(sources("include"), includes, lambda _, used: used == "include") == []
