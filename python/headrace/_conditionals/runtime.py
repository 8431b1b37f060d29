"""What rewritten functions call. Conditions that are not nodes behave as they always do."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any

from .._graph import scope
from .._graph.call import call_operator
from .._graph.catalog import get_schema
from .._graph.node import DataNode
from ..errors import BadTypeError, Error
from . import outcomes, values
from .branches import Branch, Fork, inside
from .outcomes import RESULT, Outcome, Part

Thunk = Callable[[], Any]

# What reading a variable, an attribute or an item raises if it has no value.
_UNSET = (NameError, AttributeError, LookupError, TypeError, Error)


class Returned(BaseException):
    """Carries a `return` to the end of its branch, since the other branch must still run."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _current_branch() -> Branch:
    branch = scope.current_graph().branch
    if not isinstance(branch, Branch):
        raise Error(
            "a data node can be a condition only in a pipeline with enable_conditionals=True"
        )
    return branch


class _Region:
    """A function's body, or one side of an `if`. An early return narrows it to fewer samples."""

    def __init__(self) -> None:
        self.early: list[tuple[Branch, Outcome]] = []

    def close(self, outcome: Outcome) -> Outcome:
        while self.early:
            outcome = outcomes.follow(*self.early.pop(), outcome)
        return outcome


class Call:
    """One call of a rewritten function."""

    def __enter__(self) -> Call:
        self.graph = scope.current_graph()
        self.regions = [_Region()]
        self._entry = self.graph.branch
        return self

    def __exit__(self, *exception: object) -> None:
        self.graph.branch = self._entry

    def leave(self, value: Any = None) -> Any:
        """Stands between `return` and its value."""
        if len(self.regions) > 1:
            raise Returned(value)
        if not self.regions[0].early:
            return value
        returned = self.regions[0].close(outcomes.returning(_current_branch(), value)).returned
        assert returned is not None
        return returned.held[RESULT]


class If:
    """One run of an `if` statement. `variables` reads each target that its branches assign."""

    def __init__(self, call: Call, condition: Any, variables: Mapping[str, Thunk]) -> None:
        self._call = call
        self._variables = variables
        self._fork = None
        self._held: dict[str, Any] = {}  # what the variables should be now
        self.has_returned = False
        if not isinstance(condition, DataNode):
            self._choice = 0 if condition else 1
            return
        self._fork = Fork(_current_branch(), condition)
        self._before = self._read()
        self._outcomes: list[Outcome] = []

    def _read(self) -> dict[str, Any]:
        found = {}
        for name, read in self._variables.items():
            try:
                found[name] = read()
            except _UNSET:
                found[name] = values.Undefined(
                    f"{name} is not set in every branch of a condition on a data node; "
                    "set it in both, or before the `if`"
                )
        return found

    def enters(self, side: int) -> bool:
        return self._fork is not None or side == self._choice

    def __enter__(self) -> None:
        if self._fork is not None:
            self._call.graph.branch = self._fork.sides[len(self._outcomes)]
            self._call.regions.append(_Region())

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        if self._fork is None:
            return False
        region, branch = self._call.regions.pop(), _current_branch()
        self._call.graph.branch = self._fork.parent
        if isinstance(exception, Returned):
            outcome = outcomes.returning(branch, exception.value)
        elif exception is None:
            outcome = Outcome(None, Part(branch, self._read()), False)
        else:
            return False

        self._outcomes.append(region.close(outcome))
        if len(self._outcomes) == 1:
            self._held = self._before
        else:
            self._finish(self._fork)
        return True

    def _finish(self, fork: Fork) -> None:
        outcome = outcomes.join(fork, *self._outcomes)
        if outcome.live is None:
            assert outcome.returned is not None
            self.has_returned, self.result = True, outcome.returned.held[RESULT]
            self._held = {}
            return
        self._held = outcome.live.held
        if outcome.returned is not None:
            self._call.regions[-1].early.append((fork.parent, outcome))
            self._call.graph.branch = outcome.live.branch

    def changes(self, name: str) -> bool:
        """Whether the variable must now be assigned its `value`."""
        if name not in self._held:
            return False
        try:
            return self._variables[name]() is not self._held[name]
        except _UNSET:
            return not isinstance(self._held[name], values.Undefined)

    def value(self, name: str) -> Any:
        return self._held[name]


class Chain:
    """The else parts of an `elif` chain. Each piece of code in them runs inside `with chain`."""

    def __init__(self) -> None:
        self._open: list[If] = []
        self._returned: Returned | None = None  # on its way to the next part that closes

    def __enter__(self) -> None:
        pass

    def __exit__(
        self,
        kind: type[BaseException] | None,
        exception: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        if isinstance(exception, Returned):
            self._returned = exception
            return True
        while exception is not None and self._open:
            self._open.pop().__exit__(kind, exception, traceback)
        return False

    def opens(self, state: If) -> bool:
        if not state.enters(1):
            return False
        state.__enter__()
        self._open.append(state)
        return True

    def closes(self, depth: int) -> bool:
        """Whether the part at that depth was open, and its condition a node."""
        if len(self._open) <= depth or not self._open.pop().__exit__(None, self._returned, None):
            return False
        self._returned = None
        return True

    def finish(self) -> None:
        if self._returned is not None:
            raise self._returned


def plain(condition: Any, obstacle: str) -> Any:
    """The condition of a construct that cannot differ between samples."""
    if isinstance(condition, DataNode):
        raise BadTypeError(f"a data node cannot be the condition of {obstacle}")
    return condition


def choose(condition: Any, if_true: Thunk, if_false: Thunk) -> Any:
    """`if_true() if condition else if_false()`"""
    if not isinstance(condition, DataNode):
        return if_true() if condition else if_false()
    fork = Fork(_current_branch(), condition)
    found = []
    for side, compute in zip(fork.sides, (if_true, if_false), strict=True):
        with inside(side):
            found.append(compute())
    return values.merge(RESULT, found, fork.sides, fork, fork.parent)


def _checked(operand: Any, keyword: str, side: str) -> Any:
    if isinstance(operand, values.Undefined):
        operand.refuse()
    return call_operator(
        get_schema("_conditional__ValidateLogical"),
        f"`{keyword}`",
        [operand.cpu() if isinstance(operand, DataNode) else bool(operand)],
        {"expression_name": [keyword], "expression_side": [side]},
        device="cpu",
    )


def and_(left: Any, right: Thunk) -> Any:
    if not isinstance(left, DataNode):
        return left and right()
    left = _checked(left, "and", "left")
    return choose(left, lambda: _checked(right(), "and", "right"), lambda: left)


def or_(left: Any, right: Thunk) -> Any:
    if not isinstance(left, DataNode):
        return left or right()
    left = _checked(left, "or", "left")
    return choose(left, lambda: left, lambda: _checked(right(), "or", "right"))


def not_(operand: Any) -> Any:
    if not isinstance(operand, DataNode):
        return not operand
    schema = get_schema("_conditional__Not_")
    return call_operator(schema, "`not`", [operand.cpu()], {}, device="cpu")
