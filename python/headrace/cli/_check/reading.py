"""Follows a program's statements, to learn what each name stands for."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import support
from .attributes import own_attributes
from .calls import CallEvaluator
from .sources import Piece
from .values import (
    Class,
    Constants,
    Feature,
    Foreign,
    Function,
    Instance,
    Module,
    Value,
    either,
)

if TYPE_CHECKING:
    from .project import Project


# These give their subclasses no attributes.
_PLAIN_BASES = [Foreign(name) for name in ("object", "abc.ABC")]


def _parameters(arguments: ast.arguments) -> list[ast.arg]:
    starred = filter(None, [arguments.vararg, arguments.kwarg])
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *starred]


class Reader(CallEvaluator):
    """One scope. Loops are read once, and a function when it is first called or else last."""

    def __init__(self, project: Project, file: str, outer: Reader | None = None) -> None:
        super().__init__(project, file, outer)
        self._waiting: list[Function] = outer._waiting if outer else []
        self._defines: Class | None = None
        self._returns: Value = None

    def read_file(self, pieces: Iterable[Piece]) -> None:
        for self.cell, module in pieces:
            self._block(module.body)
        for function in self._waiting:  # it grows meanwhile
            self.result_of(function)

    def result_of(self, function: Function) -> Value:
        if not function.is_read:
            function.is_read = True
            outer = function.reader
            body = Reader(self.project, outer.file, outer)
            body.cell, body.owner = function.cell, function.owner
            parameters = _parameters(function.node.args)
            for parameter in parameters:
                annotated = body._annotated(parameter.annotation)
                body.names[parameter.arg] = annotated or function.arguments.get(parameter.arg)
            if function.owner and parameters and parameters[0].arg == "self":
                body.names["self"] = Instance(function.owner, function.owner.members)
            body._block(function.node.body)
            function.returns = body._returns
        return function.returns

    def _annotated(self, annotation: ast.expr | None) -> Value:
        kind = self.use(annotation)
        is_ours = isinstance(kind, Feature) and isinstance(kind.target, type)
        return Instance(kind) if isinstance(kind, Feature) and is_ours else None

    def _block(self, statements: Iterable[ast.AST]) -> None:
        for statement in statements:
            getattr(self, f"_read_{type(statement).__name__}", self._read_other)(statement)

    def _read_other(self, node: ast.AST) -> None:
        if isinstance(node, ast.expr):
            self.use(node)
        else:
            self._block(ast.iter_child_nodes(node))

    def _alternatives(self, blocks: Iterable[Iterable[ast.AST]]) -> None:
        before = dict(self.names)
        after: dict[str, Value] = {}
        for block in blocks:
            self.names.clear()
            self.names.update(before)
            self._block(block)
            for name, value in self.names.items():
                after[name] = either(after[name], value) if name in after else value
        self.names.update(after)

    def _read_If(self, node: ast.If) -> None:
        self.use(node.test)
        self._alternatives([node.body, node.orelse])

    def _read_Try(self, node: ast.Try) -> None:
        self._alternatives([node.body + node.orelse, *([handler] for handler in node.handlers)])
        self._block(node.finalbody)

    def _read_Match(self, node: ast.Match) -> None:
        self.use(node.subject)
        self._alternatives([[], *([case] for case in node.cases)])

    def _read_For(self, node: ast.For) -> None:
        self.assign_items(node.target, node.iter)
        self._block(node.body + node.orelse)

    def _read_withitem(self, node: ast.withitem) -> None:
        value = self.use(node.context_expr)
        if node.optional_vars:
            self.assign(node.optional_vars, value if isinstance(value, Instance) else None)

    def _read_Assign(self, node: ast.Assign) -> None:
        match node.targets, node.value:
            case [ast.Tuple(targets)], ast.Tuple(values) if len(targets) == len(values):
                pairs = list(zip(targets, map(self.use, values), strict=True))
            case _:
                shared = self.use(node.value)
                pairs = [(target, shared) for target in node.targets]
        for target, value in pairs:
            self.assign(target, value)

    def _read_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.assign(node.target, self.use(node.value) or self._annotated(node.annotation))

    def _read_AugAssign(self, node: ast.AugAssign) -> None:
        self.use(node.value)
        if isinstance(self.use(node.target), Constants):
            self.assign(node.target, None)

    def _read_Global(self, node: ast.Global) -> None:
        self.global_names.update(node.names)

    def _read_Return(self, node: ast.Return) -> None:
        value = self.use(node.value)
        self._returns = either(self._returns, value)

    def _read_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module = self.imported(alias.name, node)
            self.note(module, node)
            if alias.asname:
                self.bind(alias.asname, module)
            else:
                top = alias.name.partition(".")[0]
                self.bind(top, self.imported(top, node))

    def _read_ImportFrom(self, node: ast.ImportFrom) -> None:
        path = node.module or ""
        module = self.imported(path, node, node.level)
        if isinstance(module, Feature) and module.name.startswith("plugin."):
            self.note(module, node)
        for alias in node.names:
            if alias.name == "*":
                self._import_all(module)
                continue
            value = self.attribute(module, alias.name, alias)
            if value is None or isinstance(value, Foreign):
                value = self.project.module(f"{path}.{alias.name}", self.file, node.level) or value
            self.note(value, alias)
            self.bind(alias.asname or alias.name, value)

    def _import_all(self, module: Value) -> None:
        if isinstance(module, Module):
            self.names.update(module.names)
        elif isinstance(module, Feature):
            for name in getattr(module.target, "__all__", dir(module.target)):
                if not name.startswith("_"):
                    self.names[name] = support.member(module, name)[0]

    def _read_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        # The names of a class's body are not visible in its methods.
        scope = self.outer if self._defines and self.outer else self
        function = Function(node, scope, self.cell, self._defines or self.owner)
        self._block([*node.args.defaults, *filter(None, node.args.kw_defaults)])
        value: Value = function
        for expression in reversed(node.decorator_list):
            decorator = self.use(expression)
            if isinstance(decorator, Feature) and support.decorates_graphs(decorator):
                function.decorator = decorator
            elif isinstance(expression, ast.Name) and expression.id == "property":
                value = None
        self.names[node.name] = value
        self._waiting.append(function)

    _read_AsyncFunctionDef = _read_FunctionDef

    def _read_ClassDef(self, node: ast.ClassDef) -> None:
        self._block(node.decorator_list)
        bases = [base for each in node.bases if (base := self.use(each)) not in _PLAIN_BASES]
        followed = [base for base in bases if isinstance(base, Feature | Class)]
        followed.sort(key=lambda base: isinstance(base, Class) and base.base is None)
        kind = Class(followed[0] if followed else None, len(bases) > len(followed[:1]))
        body = Reader(self.project, self.file, self)
        body.cell, body.names, body._defines = self.cell, kind.members, kind
        body._block(node.body)
        # Methods may be read in any order, so what they assign is declared now.
        for name in own_attributes(node):
            kind.members.setdefault(name, None)
        self.names[node.name] = kind
