"""Finds a function's syntax tree, and compiles a rewritten one in its place."""

import __future__

import ast
import functools
import linecache
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType

from .rewrite import RUNTIME, Function, rewrite

_Found = list[tuple[Function, str]]  # each with the name of the class around it, if any


def _functions(node: ast.AST, owner: str) -> Iterator[tuple[Function, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.Lambda):
            yield child, owner
        yield from _functions(child, child.name if isinstance(child, ast.ClassDef) else owner)


@functools.lru_cache(maxsize=32)
def _functions_by_line(text: str) -> dict[int, _Found]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return {}
    by_line: dict[int, _Found] = {}
    for node, owner in _functions(tree, ""):
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        by_line.setdefault(first, []).append((node, owner))
    return by_line


def _matches(node: Function, code: CodeType) -> bool:
    parameters = node.args.posonlyargs + node.args.args + node.args.kwonlyargs
    if getattr(node, "name", "<lambda>") != code.co_name:
        return False
    if len(parameters) != code.co_argcount + code.co_kwonlyargcount:
        return False
    # A private name has its class's in front.
    return all(name.endswith(p.arg) for p, name in zip(parameters, code.co_varnames, strict=False))


def _holds(node: Function, code: CodeType) -> bool:
    """Tells apart lambdas on one line, where Python records columns."""
    positions: Iterable[tuple[int, int, int, int]] = getattr(code, "co_positions", tuple)()
    starts = [(line, start) for line, _, start, end in positions if line and end]
    first, last = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    return bool(starts) and all(first <= start <= last for start in starts)


def find(function: FunctionType) -> tuple[Function, str] | None:
    """The function's tree and its class's name, if its source is at hand."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    on_line = _functions_by_line(text).get(code.co_firstlineno, [])
    found = [(node, owner) for node, owner in on_line if _matches(node, code)]
    if len(found) > 1:
        found = [(node, owner) for node, owner in found if _holds(node, code)][-1:]
    return found[0] if found else None


def _inner(code: CodeType) -> CodeType:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]


@functools.lru_cache(maxsize=1024)
def recompile(code: CodeType, node: Function, owner: str) -> CodeType:
    """The rewritten code. Its free variables are among those of `code`, and RUNTIME."""
    # The outer function makes the same variables free, and the class mangles private names in the
    # same way. Neither ever runs.
    outer = ast.parse(
        f"def outer({', '.join([RUNTIME, *code.co_freevars])}):\n class ________{owner}: pass"
    )
    holder = next(part for part in ast.walk(outer) if isinstance(part, ast.ClassDef))
    changed = rewrite(node)
    holder.body = [ast.Expr(changed) if isinstance(changed, ast.Lambda) else changed]
    flags = code.co_flags & __future__.annotations.compiler_flag
    module = compile(
        ast.fix_missing_locations(outer), code.co_filename, "exec", flags, dont_inherit=True
    )
    return _inner(_inner(_inner(module)))
