"""A loader's warnings, and the samples that it has skipped."""

from typing import Any

from .._base.checks import error_policy
from .._base.origin import warn
from .._base.text import plain
from .._transforms.failures import Failure
from .._transforms.program import Notes
from ..pipeline._pipeline import SkippedSample

_MOST_SKIPPED = 1000


class Log:
    """It outlasts engines, so that nothing is said twice."""

    def __init__(self, on_error: str) -> None:
        self._skips = error_policy(on_error) == "skip"
        self.skipped: dict[str, SkippedSample] = {}
        self._has_warned_of_python = False

    def note_steps(self, notes: Notes) -> None:
        in_python = [] if self._has_warned_of_python else [note for note in notes if note[1]]
        if in_python:
            self._has_warned_of_python = True
            name, obstacle = in_python[0]
            warn(f"{name} runs in Python, which is slower: {obstacle}. `explain()` says more")

    def note_failure(self, index: Any, failure: Failure) -> None:
        """Raises unless the sample is to be skipped."""
        subject = f"sample {plain(str(index))}"
        if not (self._skips and failure.can_be_skipped):
            raise failure.error(subject)
        if subject not in self.skipped:
            if len(self.skipped) >= _MOST_SKIPPED:
                raise failure.error(
                    f"more than {_MOST_SKIPPED} samples have failed; the last is {subject}"
                )
            cause = plain(failure.cause.partition("\n")[0])
            self.skipped[subject] = SkippedSample(subject, cause, "")
            warn(f"skipped {subject}: {cause}")
