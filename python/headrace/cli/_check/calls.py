"""Follows a program's calls: of DALI's functions, of its own, and of those that import."""

import ast
from types import ModuleType

from . import string_imports, support
from .expressions import Evaluator
from .report import Finding, Status
from .values import (
    Class,
    Constants,
    Feature,
    Foreign,
    Function,
    Instance,
    Several,
    Value,
    as_argument,
    texts,
)

Keywords = dict[str, Value]  # "**" stands for those whose names are unknown

_LIKE_LISTS = {"list", "tuple", "reversed", "sorted"}


class CallEvaluator(Evaluator):
    def result_of(self, function: Function) -> Value:
        raise NotImplementedError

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
                        found |= dict.fromkeys(texts(self.use(key)) or ["**"], self.use(item))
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
        if not isinstance(callee, Feature) and (
            module := self._import(callee, arguments, keywords, node)
        ):
            return module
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
                self._pass(callee, arguments, keywords, node)
                return self.result_of(callee)
            case Class():
                constructor = self._inherited(callee, "__init__", node)
                if isinstance(constructor, Feature):
                    self._check(constructor, keywords, node)
                elif isinstance(constructor, Function):
                    self._pass(constructor, arguments, keywords, node)
                return Instance(callee)
        return None

    def _pass(
        self, function: Function, arguments: list[Value], keywords: Keywords, node: ast.Call
    ) -> None:
        """Reads the function again if it gets one of DALI's objects where it had none."""
        signature = function.node.args
        names = [parameter.arg for parameter in signature.posonlyargs + signature.args]
        names = names[names[:1] in (["self"], ["cls"]) :]
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            arguments = []
        given = dict(zip(names, arguments, strict=False)) | keywords
        passed = {name: as_argument(value) for name, value in given.items()}
        news = {
            name: value
            for name, value in passed.items()
            if value and name not in function.arguments
        }
        if not news:
            return
        function.arguments |= news
        # A method may keep it in an attribute, for the others.
        members = function.owner.members.values() if function.owner else ()
        for each in [function, *(m for m in members if isinstance(m, Function) and m.is_read)]:
            each.is_read = False
            self.result_of(each)

    def _import(
        self, callee: Value, arguments: list[Value], keywords: Keywords, node: ast.Call
    ) -> Value:
        """What the call gives, if it imports by a string."""
        written = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        name = callee.name if isinstance(callee, Foreign) else written
        if not string_imports.is_importer(name.rpartition(".")[2]):
            return None
        first, second, _, fromlist = (
            arguments[place] if place < len(arguments) else keywords.get(keyword)
            for place, keyword in enumerate(("name", "package", "locals", "fromlist"))
        )
        if name == "importlib.import_module":
            paths = string_imports.absolute_paths(first, second)
        else:
            paths = string_imports.dali_paths([*arguments, *keywords.values()])
        if not paths and "import" in name and string_imports.mentions_dali(node):
            reason = "the module's name is not a constant here"
            self._add(Finding(Status.UNCHECKED, name, "", reason), node)
        module = self.imported_by_string(paths, node)
        if name.endswith("__import__"):
            return module if fromlist or not module else Foreign("nvidia")
        if name.endswith("import_from"):  # `safe_import_from("nvidia.dali", "pipeline_def")`
            return next((self.attribute(module, text, node) for text in texts(second)), None)
        return module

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
            case _, [Several() as several] if name in _LIKE_LISTS:
                return several
            case "getattr", [Instance() as instance, attribute]:
                for text in texts(attribute):
                    value = self.attribute(instance, text, node)
            case "getattr", [Feature() as owner, attribute, *default]:
                if not texts(attribute) and isinstance(owner.target, ModuleType):
                    reason = "the name is not a constant here"
                    self._add(Finding(Status.UNCHECKED, f"getattr({owner.name})", "", reason), node)
                for text in texts(attribute):
                    if not default or hasattr(owner.target, text):
                        value = self.attribute(owner, text, node)
        self.note(value, node)
        return value
