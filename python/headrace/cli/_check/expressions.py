"""Follows a program's expressions, and reports those that reach DALI."""

from __future__ import annotations

import ast
import functools
from typing import TYPE_CHECKING, Any

from . import support
from .attributes import is_private
from .report import Finding, Place, Status
from .string_imports import PACKAGES, dali_paths, joined
from .values import (
    Class,
    Constants,
    Feature,
    Foreign,
    Instance,
    Module,
    Opaque,
    Several,
    Value,
    either,
    item_of,
    texts,
)

if TYPE_CHECKING:
    from .project import Project
    from .reading import Reader


class Evaluator:
    def __init__(self, project: Project, file: str, outer: Reader | None) -> None:
        self.project = project
        self.file = file
        self.outer = outer
        self.cell: int | None = None
        self.owner: Class | None = None  # of the method that is being read
        self.names: dict[str, Value] = {}
        self.global_names: set[str] = set()

    def _call(self, node: ast.Call) -> Value:
        raise NotImplementedError

    def _add(self, finding: Finding, node: Any) -> None:
        self.project.report.add(Place(self.file, self.cell, node.lineno), finding)

    def note(self, value: Value, node: ast.AST) -> None:
        if isinstance(value, Feature) and value.name:
            self._add(Finding(Status.SUPPORTED, value.name), node)

    def use(self, node: ast.expr | None) -> Value:
        """Evaluates a whole expression. Of `fn.readers.file`, only the end is reported."""
        value = self._evaluate(node) if node else None
        if isinstance(node, ast.Name | ast.Attribute):
            self.note(value, node)
        return value

    def _look_up(self, name: str) -> Value:
        if name in self.names:
            return self.names[name]
        return self.outer._look_up(name) if self.outer else Foreign(name)

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(value):
                return None if value is None else Constants(frozenset([value]))
            case ast.Name(name):
                return self._look_up(name)
            case ast.Attribute(owner, name):
                return self.attribute(self._evaluate(owner), name, node)
            case ast.Call():
                return self._call(node)
            case ast.IfExp(test, if_true, if_false):
                self.use(test)
                return either(self.use(if_true), self.use(if_false))
            case ast.NamedExpr(target, expression):
                return self.assign(target, self.use(expression))
            case ast.List(items) | ast.Tuple(items):
                values = [self.use(item) for item in items]
                if values and all(map(texts, values)):
                    return Several(functools.reduce(either, values))
                return Several(values[0]) if values and isinstance(values[0], Instance) else None
            case ast.Subscript(owner, index):
                key, whole = self.use(index), self.use(owner)
                if whole == Foreign("sys.modules") and isinstance(node.ctx, ast.Load):
                    return self.imported_by_string(dali_paths([key]), node)
                item = None if isinstance(index, ast.Slice) else item_of(whole)
                return None if isinstance(item, Constants) else item  # which one is not known
            case ast.BinOp(left, ast.Add(), right):
                return joined([self.use(left), self.use(right)])
            case ast.JoinedStr(parts):
                return joined([self.use(part) for part in parts])
            case ast.FormattedValue(inner, -1, None):
                return self.use(inner)
            case (
                ast.Lambda() | ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp()
            ):
                return self._with_own_names(node)
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.use(child)
        return None

    def _with_own_names(self, node: Any) -> Value:
        """A lambda or a comprehension."""
        before = dict(self.names)
        if isinstance(node, ast.Lambda):
            parameters = (n for n in ast.walk(node.args) if isinstance(n, ast.arg))
            self.names.update({parameter.arg: None for parameter in parameters})
        for clause in getattr(node, "generators", []):
            self.assign_items(clause.target, clause.iter)
            for condition in clause.ifs:
                self.use(condition)
        parts = [self.use(n) for n in ast.iter_child_nodes(node) if isinstance(n, ast.expr)]
        self.names.clear()
        self.names.update(before)
        is_list = isinstance(node, ast.ListComp) and isinstance(parts[0], Instance)
        return Several(parts[0]) if is_list else None

    def assign(self, target: ast.expr, value: Value) -> Value:
        match target:
            case ast.Name(name):
                self.bind(name, value)
            case ast.Attribute(owner, name):
                instance = self._evaluate(owner)
                if isinstance(instance, Instance) and not self._is_expected(instance, name):
                    instance.assigned[name] = either(value, instance.assigned.get(name))
            case ast.Tuple(targets) | ast.List(targets):
                # `fn, is_there = optional_import("nvidia.dali.fn")`
                first = value if isinstance(value, Feature | Opaque) else None
                for place, item in enumerate(targets):
                    self.assign(item, None if place else first)
            case ast.Starred(item):
                self.assign(item, None)
        return value

    def bind(self, name: str, value: Value) -> None:
        self.names[name] = value
        if name in self.global_names:
            top: Evaluator = self
            while top.outer:
                top = top.outer
            top.names[name] = either(top.names.get(name), value)

    def assign_items(self, target: ast.expr, iterable: ast.expr) -> None:
        match target, iterable:
            case ast.Tuple([count, item]), ast.Call(ast.Name("enumerate"), [inner]):
                self.assign(count, None)
                self.assign_items(item, inner)
            case ast.Tuple(items), ast.Call(ast.Name("zip"), inners) if len(items) == len(inners):
                for item, inner in zip(items, inners, strict=True):
                    self.assign_items(item, inner)
            case _:
                self.assign(target, item_of(self.use(iterable)))

    @staticmethod
    def _is_expected(instance: Instance, name: str) -> bool:
        """Whether a method changes an attribute that its class does not make."""
        kind = instance.kind
        is_self = isinstance(kind, Class) and instance.assigned is kind.members
        return is_self and is_private(name) and name not in instance.assigned

    def imported_by_string(self, paths: list[str], node: ast.AST) -> Value:
        modules = [self.imported(path, node) for path in paths]
        for module in modules:
            self.note(module, node)
        return functools.reduce(either, modules, None)

    def imported(self, path: str, node: ast.AST, level: int = 0) -> Value:
        for package in PACKAGES if level == 0 else ():
            if f"{path}.".startswith(f"{package}."):
                value: Value = support.ROOT
                for name in path.removeprefix(package).split(".")[1:]:
                    value = self.attribute(value, name, node)
                return value
        if level == 0 and path.partition(".")[0] == "nvidia":
            return Foreign(path)
        return self.project.module(path, self.file, level) or Foreign(path)

    def attribute(self, owner: Value, name: str, node: ast.AST) -> Value:
        match owner:
            case Feature():
                value, problem = support.member(owner, name)
                if problem:
                    self._add(problem, node)
                return value
            case Foreign(path):
                path = f"{path}.{name}"
                return support.ROOT if path in PACKAGES else self.imported(path, node)
            case Module(file, names):
                if name not in names and file.endswith("__init__.py"):
                    return self.project.module(name, file, level=1)
                return names.get(name)
            case Instance(_, assigned) if name in assigned:
                return assigned[name]
            case Instance(kind, _, is_passed):
                return self._inherited(kind, name, node, is_passed)
            case Class():
                return self._inherited(owner, name, node)
        return owner if isinstance(owner, Opaque) else None

    def _inherited(
        self, kind: Feature | Class | None, name: str, node: ast.AST, is_passed: bool = False
    ) -> Value:
        is_open = False
        while isinstance(kind, Class):
            if name in kind.members:
                return kind.members[name]
            is_open |= kind.is_open
            kind = kind.base
        if kind is None:
            return None
        if not support.has(kind, name):
            if not is_private(name) and (is_open or is_passed):
                return None
            if is_open:
                reason = "Headrace has no such name, but another base class may"
                self._add(Finding(Status.UNCHECKED, f"{kind.name}.{name}", "", reason), node)
                return None
        if name == "__init__":
            return kind
        value = self.attribute(kind, name, node)
        if isinstance(value, Feature) and not callable(value.target):
            self.note(value, node)
            return support.instance_data(value)
        return value
