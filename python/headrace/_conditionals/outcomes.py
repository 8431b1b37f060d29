"""What running some code did to a branch's samples: some may have returned, and the rest go on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..errors import Error
from . import values
from .branches import Branch, Fork


class Part(NamedTuple):
    """Some samples, and what they hold: a return value, or variables by name."""

    branch: Branch
    held: dict[str, Any]


class Outcome(NamedTuple):
    returned: Part | None
    live: Part | None
    has_returned: Any  # a bool, or a node if both parts exist


RESULT = "the result"


def returning(branch: Branch, value: Any) -> Outcome:
    return Outcome(Part(branch, {RESULT: value}), None, True)


def _gather(fork: Fork, parts: Sequence[Part | None], target: Branch) -> Part:
    present = [part for part in parts if part is not None]
    sources = [part.branch for part in present]
    held = {}
    for name in present[0].held:
        found = [part.held[name] for part in present]
        try:
            if len(present) == 1:
                held[name] = values.move(found[0], sources[0], target)
            else:
                held[name] = values.merge(name, found, sources, fork, target)
        except Error as error:
            if name == RESULT:
                raise
            held[name] = values.Undefined(str(error), type(error))  # harmless, unless used
    return Part(target, held)


def join(fork: Fork, if_true: Outcome, if_false: Outcome) -> Outcome:
    """The outcome for a fork's parent, from those of its sides."""
    returned, live = (if_true.returned, if_false.returned), (if_true.live, if_false.live)
    if not any(returned):
        return Outcome(None, _gather(fork, live, fork.parent), False)
    if not any(live):
        return Outcome(_gather(fork, returned, fork.parent), None, True)

    flags = (if_true.has_returned, if_false.has_returned)
    has_returned = values.merge(RESULT, flags, fork.sides, fork, fork.parent)
    if all(isinstance(flag, bool) for flag in flags):
        targets = fork.sides if flags[0] else fork.sides[::-1]
    else:
        targets = Fork(fork.parent, has_returned).sides
    return Outcome(
        _gather(fork, returned, targets[0]), _gather(fork, live, targets[1]), has_returned
    )


def follow(parent: Branch, first: Outcome, then: Outcome) -> Outcome:
    """The outcome for `parent`, if the samples that `first` left live went on to `then`."""
    assert first.returned is not None and first.live is not None
    fork = Fork(parent, first.has_returned)
    fork.sides = (first.returned.branch, first.live.branch)
    return join(fork, Outcome(first.returned, None, True), then)
