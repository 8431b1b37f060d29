"""The devices and contexts that each thread has entered, by a `with` statement or by a loop."""

import threading
from collections.abc import Iterator
from typing import TypeVar

_T = TypeVar("_T")
_Scope = TypeVar("_Scope", bound="Scope")


class Scope:
    def _chosen_gpu(self) -> int | None:
        """None leaves the choice to the scopes around it."""
        raise NotImplementedError


class _Entered(threading.local):
    def __init__(self) -> None:
        self.scopes: list[Scope] = []


_entered = _Entered()


def enter(scope: Scope) -> None:
    _entered.scopes.append(scope)


def leave(scope: Scope) -> None:
    _remove(_entered.scopes, scope)


def _remove(scopes: list[Scope], scope: Scope) -> None:
    """It need not be the innermost, since loops may overlap."""
    del scopes[max(i for i, other in enumerate(scopes) if other is scope)]


def innermost(kind: type[_Scope]) -> _Scope | None:
    for scope in reversed(_entered.scopes):
        if isinstance(scope, kind):
            return scope
    return None


def chosen_gpu() -> int | None:
    for scope in reversed(_entered.scopes):
        if (gpu_id := scope._chosen_gpu()) is not None:
            return gpu_id
    return None


def loop_within(scope: Scope, items: Iterator[_T]) -> Iterator[_T]:
    """The scope holds while an item is made, and while the loop's body works on it."""
    while True:
        scopes = _entered.scopes  # another thread may resume or close the generator
        scopes.append(scope)
        try:
            yield next(items)
        except StopIteration:
            return
        finally:
            _remove(scopes, scope)
