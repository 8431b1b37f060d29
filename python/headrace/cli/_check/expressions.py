"""Follows a program's expressions, and reports those that reach DALI."""

from __future__ import annotations

import ast
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import support
from .report import Finding, Place, Status
from .values import (
    Class,
    Constants,
    Feature,
    Foreign,
    Function,
    Instance,
    Module,
    Opaque,
    Several,
    Value,
    either,
)

if TYPE_CHECKING:
    from .project import Project
    from .reading import Reader

Keywords = dict[str, Value]  # "**" stands for those whose names are unknown

_PACKAGES = ("nvidia.dali", "headrace")


def _texts(value: Value) -> list[str]:
    choices = value.choices if isinstance(value, Constants) else ()
    return sorted(choice for choice in choices if isinstance(choice, str))


class Evaluator:
    def __init__(self, project: Project, file: str, outer: Reader | None) -> None:
        self.project = project
        self.file = file
        self.outer = outer
        self.cell: int | None = None
        self.owner: Class | None = None  # of the method that is being read
        self.names: dict[str, Value] = {}

    def result_of(self, function: Function) -> Value:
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
                return Several(values[0]) if values and isinstance(values[0], Instance) else None
            case ast.Subscript(owner, index):
                self.use(index)
                whole = self.use(owner)
                is_item = isinstance(whole, Several) and not isinstance(index, ast.Slice)
                return whole.item if isinstance(whole, Several) and is_item else None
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
            items = self.use(clause.iter)
            self.assign(clause.target, items.item if isinstance(items, Several) else None)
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
                self.names[name] = value
            case ast.Attribute(owner, name):
                if isinstance(instance := self._evaluate(owner), Instance):
                    instance.assigned[name] = either(value, instance.assigned.get(name))
            case ast.Tuple(targets) | ast.List(targets):
                for item in targets:
                    self.assign(item, None)
            case ast.Starred(item):
                self.assign(item, None)
        return value

    def imported(self, path: str, node: ast.AST, level: int = 0) -> Value:
        for package in _PACKAGES if level == 0 else ():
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
                return support.ROOT if path in _PACKAGES else self.imported(path, node)
            case Module(file, names):
                if name not in names and file.endswith("__init__.py"):
                    return self.project.module(name, file, level=1)
                return names.get(name)
            case Instance(kind, assigned):
                return assigned[name] if name in assigned else self._inherited(kind, name, node)
            case Class():
                return self._inherited(owner, name, node)
        return owner if isinstance(owner, Opaque) else None

    def _inherited(self, kind: Feature | Class | None, name: str, node: ast.AST) -> Value:
        is_open = False
        while isinstance(kind, Class):
            if name in kind.members:
                return kind.members[name]
            is_open |= kind.is_open
            kind = kind.base
        if kind is None or (is_open and not hasattr(kind.target, name)):
            return None
        if name == "__init__":
            return kind
        value = self.attribute(kind, name, node)
        if isinstance(value, Feature) and not callable(value.target):
            self.note(value, node)
            return None  # an instance's data, whose type is not known
        return value

    def _keywords(self, node: ast.Call) -> Keywords:
        found: Keywords = {}
        for keyword in node.keywords:
            match keyword:
                case ast.keyword(str(name), ast.Constant(None)):
                    found[name] = Constants(frozenset())  # the same as not giving it
                case ast.keyword(str(name), value):
                    found[name] = self.use(value)
                case ast.keyword(_, ast.Call(ast.Name("dict"), []) as inner):
                    found |= self._keywords(inner)
                case ast.keyword(_, ast.Dict(keys, values)):
                    for key, item in zip(keys, values, strict=True):
                        found |= dict.fromkeys(_texts(self.use(key)) or ["**"], self.use(item))
                case _:
                    self.use(keyword.value)
                    found["**"] = None
        return found

    def _check(self, callee: Feature, keywords: Keywords, node: ast.Call) -> None:
        self.note(callee, node)
        for finding in support.call_findings(callee, keywords):
            written = (k for k in node.keywords if k.arg == finding.detail.partition("=")[0])
            self._add(finding, next(written, node))

    def _call(self, node: ast.Call) -> Value:
        callee = self.use(node.func)
        arguments, keywords = [self.use(item) for item in node.args], self._keywords(node)
        match callee:
            case Foreign(name):
                return self._call_foreign(name, arguments, keywords, node)
            case Feature():
                self._check(callee, keywords, node)
                return self._returned_by(callee, arguments)
            case Instance(Feature() as kind) if support.is_operator_class(kind):
                self._check(kind, keywords, node)
            case Function(decorator=Feature() as decorator):
                return self._call_factory(callee, decorator, keywords, node)
            case Function():
                return self.result_of(callee)
            case Class():
                constructor = self._inherited(callee, "__init__", node)
                if isinstance(constructor, Feature):
                    self._check(constructor, keywords, node)
                return Instance(callee)
        return None

    def _returned_by(self, callee: Feature, arguments: list[Value]) -> Value:
        if support.decorates_graphs(callee):
            if arguments and isinstance(graph := arguments[0], Function):
                return Function(graph.node, graph.reader, graph.cell, graph.owner, callee, True)
            return None if arguments else callee
        if callee.name in ("Pipeline.current", "Pipeline.deserialize"):
            return Instance(support.PIPELINE)
        return Instance(callee) if isinstance(callee.target, type) else None

    def _call_factory(
        self, factory: Function, decorator: Feature, keywords: Keywords, node: ast.Call
    ) -> Value:
        """A factory takes its graph function's arguments, and the pipeline's."""
        signature = factory.node.args
        own = {parameter.arg for parameter in signature.args + signature.kwonlyargs}
        options = {name: value for name, value in keywords.items() if name not in own}
        for finding in support.call_findings(support.PIPELINE_DEF, options):
            is_the_functions = signature.kwarg and finding.detail in options
            if finding.status is not Status.UNSUPPORTED or not is_the_functions:
                self._add(finding, node)
        return Instance(support.PIPELINE) if decorator == support.PIPELINE_DEF else None

    def _call_foreign(
        self, name: str, arguments: list[Value], keywords: Keywords, node: ast.Call
    ) -> Value:
        value: Value = None
        match name, arguments:
            case "super", _ if self.owner and self.owner.base:
                return Instance(Class(self.owner.base, self.owner.is_open))
            case "functools.partial", [Feature() as callee, *_]:
                self._check(callee, keywords, node)
                return callee
            case "importlib.import_module", [path, *_]:
                for text in _texts(path):
                    value = self.imported(text, node) if text[:1].isalpha() else None
            case "getattr", [Feature() as owner, attribute, *default]:
                if not _texts(attribute) and isinstance(owner.target, ModuleType):
                    reason = "the name is not a constant here"
                    self._add(Finding(Status.UNCHECKED, f"getattr({owner.name})", "", reason), node)
                for text in _texts(attribute):
                    if not default or hasattr(owner.target, text):
                        value = self.attribute(owner, text, node)
        self.note(value, node)
        return value
