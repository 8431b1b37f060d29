"""Which attributes a program's class makes itself, and which it expects of its base."""

import ast
from collections.abc import Iterator


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.startswith("__")


def _catches_absence(handler: ast.ExceptHandler) -> bool:
    return handler.type is not None and "AttributeError" in ast.unparse(handler.type)


def _uses(node: ast.AST) -> Iterator[tuple[str, bool]]:
    """Each `self.name` in the order of execution, and whether that use works without it."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Attribute(ast.Name("self"), name, context):
            yield name, isinstance(context, ast.Store)
        case ast.AugAssign(ast.Attribute(ast.Name("self"), name)):
            yield name, False
        case ast.Assign(targets, value):
            children = [value, *targets]
        case ast.Call(
            ast.Name("hasattr" | "setattr"), [ast.Name("self"), ast.Constant(str(name)), *_]
        ):
            yield name, True
        case ast.Try(body, handlers) if any(map(_catches_absence, handlers)):
            yield from (
                (name, True)
                for statement in body
                for name, _ in _uses(statement)
                if is_private(name)
            )
    for child in children:
        yield from _uses(child)


def own_attributes(node: ast.ClassDef) -> set[str]:
    """A private one that every method reads before it writes it must come from the base."""
    found = set()
    for method in node.body:
        read = set()
        for name, may_be_absent in _uses(method):
            if not may_be_absent:
                read.add(name)
            elif name not in read or not is_private(name):
                found.add(name)
    return found
