"""Saves where readers and random generators are, so that a loop can go on from there."""

from ..._eager.dynamic.checkpoint import Checkpoint
from ..._eager.dynamic.context import EvalContext

__all__ = ["Checkpoint", "current"]


def current() -> Checkpoint:
    """The checkpoint of the current `EvalContext`. Outside any, each thread has its own."""
    return EvalContext.current().checkpoint
