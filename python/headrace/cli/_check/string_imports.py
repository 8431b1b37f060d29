"""Imports that name DALI in a string, as `importlib.import_module("nvidia.dali.fn")` does."""

import ast
import importlib.util
import itertools
import re
from contextlib import suppress

from .values import Constants, Value, texts

PACKAGES = ("nvidia.dali", "headrace")

_PATH = re.compile(r"nvidia\.dali([.:]\w+)*")
_START = re.compile(r"nvidia\.dali[\w.%{}]*")
# Many libraries have their own, such as `optional_import`, `LazyLoader` and `importorskip`.
_IMPORTER = re.compile(r"import|lazy|load|locate|resolve|require|module", re.IGNORECASE)
_MOST_TEXTS = 64


def joined(parts: list[Value]) -> Value:
    """The strings that a sum or an f-string may give."""
    choices = (texts(part) for part in parts)
    products = list(itertools.islice(itertools.product(*choices), _MOST_TEXTS + 1))
    is_known = 0 < len(products) <= _MOST_TEXTS and all(sum(map(len, p)) < 1000 for p in products)
    return Constants(frozenset(map("".join, products))) if is_known else None


def is_importer(function_name: str) -> bool:
    return bool(_IMPORTER.search(function_name)) and not function_name.endswith("Error")


def absolute_paths(name: Value, package: Value) -> list[str]:
    """Those that `import_module(name, package)` may import."""
    paths = [text for text in texts(name) if text[:1].isalpha()]
    for text, anchor in itertools.product(texts(name), texts(package)):
        with suppress(ImportError):  # it has too many dots
            paths.append(importlib.util.resolve_name(text, anchor))
    return paths


def dali_paths(arguments: list[Value]) -> list[str]:
    return [t.replace(":", ".") for value in arguments for t in texts(value) if _PATH.fullmatch(t)]


def mentions_dali(node: ast.AST) -> bool:
    """For a name that is put together at run time."""
    found = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return any(isinstance(text, str) and bool(_START.fullmatch(text)) for text in found)
