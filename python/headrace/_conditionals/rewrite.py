"""Rewrites a function's syntax tree, so that its conditions may be data nodes.

Statements stay in their function and on their lines: variables, loops and tracebacks work as
before. An `if` becomes the following, where `x` stands for each target that a branch assigns::

    state = runtime.If(call, condition, {"x": lambda: x})
    if state.enters(0):
        with state: <the body>
    if state.changes("x"): x = state.value("x")      # as it was before
    if state.enters(1):
        with state: <the else part>
    if state.changes("x"): x = state.value("x")      # merged
    if state.has_returned: return call.leave(state.result)

Python refuses more than 20 blocks inside each other, so an else part that is an `elif` gets no
`with` of its own: a `runtime.Chain` opens and closes it.
"""

import ast
import copy
import itertools
from collections.abc import Iterable, Iterator
from typing import TypeVar

RUNTIME = "_headrace_runtime"
_CALL = "_headrace_call"

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_LOOPS = (ast.For, ast.While)

Function = ast.FunctionDef | ast.Lambda
_Node = TypeVar("_Node", bound=ast.AST)


def _walk(nodes: Iterable[ast.AST], closed: tuple[type, ...] = _SCOPES) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, closed):
            yield from _walk(ast.iter_child_nodes(node), closed)


def _place(new: _Node, old: ast.stmt | ast.expr) -> _Node:
    """Puts generated code at the start of `old`, which is where errors will point."""
    for node in ast.walk(new):
        vars(node).update(lineno=old.lineno, end_lineno=old.lineno)
        vars(node).update(col_offset=old.col_offset, end_col_offset=old.col_offset)
    return new


def _statement(text: str, at: ast.stmt) -> ast.stmt:
    return _place(ast.parse(text).body[0], at)


def _block(header: str, body: list[ast.stmt], at: ast.stmt) -> ast.stmt:
    block = _statement(f"{header}: pass", at)
    assert isinstance(block, ast.If | ast.With)
    block.body += body
    return block


def _call(function: str, at: ast.stmt | ast.expr, *arguments: ast.expr) -> ast.Call:
    callee = _place(ast.parse(function, mode="eval").body, at)
    return ast.copy_location(ast.Call(callee, list(arguments), []), at)


def _thunk(body: ast.expr) -> ast.Lambda:
    nothing = ast.arguments(posonlyargs=[], args=[], kwonlyargs=[], kw_defaults=[], defaults=[])
    return ast.copy_location(ast.Lambda(nothing, body), body)


def _binds_names(expressions: Iterable[ast.expr]) -> bool:
    """If so, they cannot move into a lambda."""
    return any(isinstance(node, ast.NamedExpr) for node in _walk(expressions))


def _jumps_out(statements: Iterable[ast.AST]) -> bool:
    return any(
        isinstance(node, ast.Break | ast.Continue)
        or (isinstance(node, _LOOPS) and _jumps_out(node.orelse))
        for node in _walk(statements, _SCOPES + _LOOPS)
    )


def _targets(statements: list[ast.stmt]) -> list[str]:
    """The names that are assigned, and the attributes and items that mean one place throughout."""
    stored = [
        node
        for node in _walk(statements, (*_SCOPES, ast.comprehension))
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
        and not isinstance(node.ctx, ast.Load)
    ]
    names = {node.id for node in stored if isinstance(node, ast.Name)}
    names |= {node.name for node in _walk(statements) if isinstance(node, ast.FunctionDef)}

    def is_fixed(node: ast.expr) -> bool:
        if isinstance(node, ast.Subscript):
            return is_fixed(node.value) and is_fixed(node.slice)
        if isinstance(node, ast.Attribute):
            return is_fixed(node.value)
        if isinstance(node, ast.UnaryOp):
            return is_fixed(node.operand)
        return (
            node.id not in names if isinstance(node, ast.Name) else isinstance(node, ast.Constant)
        )

    return sorted(names | {ast.unparse(node) for node in stored if is_fixed(node)})


class _IfParts:
    """The statements that one `if` or `elif` becomes."""

    def __init__(self, node: ast.If, number: int) -> None:
        self.node = node
        self.state = f"_headrace_if_{number}"
        self._targets = {f"`{target}`": target for target in _targets(node.body + node.orelse)}

    def start(self) -> list[ast.stmt]:
        """All that comes before the else part."""
        readers = ", ".join(f"{label!r}: lambda: {each}" for label, each in self._targets.items())
        made = _statement(f"{self.state} = {RUNTIME}.If({_CALL}, None, {{{readers}}})", self.node)
        assert isinstance(made, ast.Assign) and isinstance(made.value, ast.Call)
        made.value.args[1] = self.node.test
        return [made, self.side(0, self.node.body), *self._assignments()]

    def side(self, side: int, body: list[ast.stmt]) -> ast.stmt:
        inside = _block(f"with {self.state}", body, self.node)
        return _block(f"if {self.state}.enters({side})", [inside], self.node)

    def end(self) -> list[ast.stmt]:
        leave = f"if {self.state}.has_returned: return {_CALL}.leave({self.state}.result)"
        return [*self._assignments(), _statement(leave, self.node)]

    def _assignments(self) -> list[ast.stmt]:
        state = self.state
        return [
            _statement(
                f"if {state}.changes({label!r}): {each} = {state}.value({label!r})", self.node
            )
            for label, each in self._targets.items()
        ]


class _Rewriter(ast.NodeTransformer):
    def __init__(self, first_parameter: str | None) -> None:
        self._first_parameter = first_parameter
        self._numbers = itertools.count()
        self.declarations: list[ast.stmt] = []  # they must come before generated assignments

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, _SCOPES) and not isinstance(node, ast.Lambda):
            return node  # converted if and when it is called
        result: ast.AST = super().visit(node)
        return result

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> ast.stmt:
        self.declarations.append(node)
        return _statement("pass", node)

    visit_Nonlocal = visit_Global

    def visit_Call(self, node: ast.Call) -> ast.Call:
        is_super = isinstance(node.func, ast.Name) and node.func.id == "super"
        self.generic_visit(node)
        if not is_super:
            node.func = _call(f"{RUNTIME}.convert", node.func, node.func)
        elif not node.args and self._first_parameter:  # the short form fails in a lambda
            names = ("__class__", self._first_parameter)
            node.args = [_place(ast.Name(name, ast.Load()), node) for name in names]
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return (
            _call(f"{RUNTIME}.not_", node, node.operand) if isinstance(node.op, ast.Not) else node
        )

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        if _binds_names(node.values[1:]):
            return node
        function = f"{RUNTIME}.{'and_' if isinstance(node.op, ast.And) else 'or_'}"
        result = node.values[-1]
        for left in reversed(node.values[:-1]):
            result = _call(function, node, left, _thunk(result))
        return result

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        if _binds_names([node.body, node.orelse]):
            node.test = self._plain(node.test, "an expression that has `:=` in a branch")
            return node
        return _call(f"{RUNTIME}.choose", node, node.test, _thunk(node.body), _thunk(node.orelse))

    def visit_While(self, node: ast.While) -> ast.While:
        self.generic_visit(node)
        node.test = self._plain(node.test, "a `while` loop")
        return node

    def visit_Return(self, node: ast.Return) -> ast.Return:
        self.generic_visit(node)
        node.value = _call(f"{_CALL}.leave", node, *filter(None, [node.value]))
        return node

    def visit_Try(self, node: ast.Try) -> ast.Try:
        self.generic_visit(node)
        guard = _statement(f"try: pass\nexcept {RUNTIME}.Returned: raise", node)
        assert isinstance(guard, ast.Try)
        node.handlers[:0] = guard.handlers  # a bare `except` must not catch a `return`
        return node

    def visit_If(self, node: ast.If) -> ast.If | list[ast.stmt]:
        if _jumps_out(node.body + node.orelse):
            self.generic_visit(node)
            node.test = self._plain(node.test, "an `if` with `break` or `continue` in a branch")
            return node

        links = [node]
        while len(links[-1].orelse) == 1 and isinstance(following := links[-1].orelse[0], ast.If):
            links.append(following)
        *outer, last = [_IfParts(link, next(self._numbers)) for link in links]
        for parts in outer:
            parts.node.orelse = []
        for link in links:
            self.generic_visit(link)

        result = [*last.start(), last.side(1, last.node.orelse), *last.end()]
        if not outer:
            return result
        chain = f"_headrace_chain_{next(self._numbers)}"
        closings = []
        for depth, parts in reversed(list(enumerate(outer))):
            at = parts.node
            opening = _block(f"if {chain}.opens({parts.state})", result, at)
            result = [*parts.start(), opening]
            closing = _block(f"if {chain}.closes({depth})", parts.end(), at)
            closings.append(_block(f"with {chain}", [closing], at))
        return [
            *result[:-1],
            _statement(f"{chain} = {RUNTIME}.Chain()", node),
            _block(f"with {chain}", result[-1:], node),
            *closings,
            _statement(f"{chain}.finish()", node),
        ]

    @staticmethod
    def _plain(test: ast.expr, obstacle: str) -> ast.expr:
        return _call(f"{RUNTIME}.plain", test, test, _place(ast.Constant(obstacle), test))


def rewrite(function: Function) -> Function:
    """A changed copy, without decorators, that finds what it calls under the name RUNTIME."""
    function = copy.deepcopy(function)
    parameters = function.args.posonlyargs + function.args.args
    rewriter = _Rewriter(parameters[0].arg if parameters else None)
    function.args.defaults = []  # the function object brings their values
    function.args.kw_defaults = [None] * len(function.args.kwonlyargs)
    if isinstance(function, ast.Lambda):
        body = rewriter.visit(function.body)
        assert isinstance(body, ast.expr)
        function.body = body
        return function

    body_holder = ast.Module([*function.body, _statement("return", function.body[-1])], [])
    rewriter.generic_visit(body_holder)
    frame = _block(f"with {RUNTIME}.Call() as {_CALL}", body_holder.body, function)
    function.body, function.decorator_list = [*rewriter.declarations, frame], []
    vars(function)["type_params"] = []  # the `[T]` of `def f[T]`, which the closure brings
    return function
