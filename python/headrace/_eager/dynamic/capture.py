"""Loops in DALI's capture mode.

DALI records such a loop's calls, to prefetch them. Headrace runs them one by one like any others.
All that remains is that the loop lends its batch size to external sources.
"""

import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

_T = TypeVar("_T")


class _Loops(threading.local):
    def __init__(self) -> None:
        self.batch_sizes: list[int] = []  # of those whose bodies are running


_loops = _Loops()


def capture_loop(items: Iterable[_T], batch_size: int) -> Iterator[_T]:
    for item in items:
        sizes = _loops.batch_sizes  # another thread may resume or close the generator
        sizes.append(batch_size)
        try:
            yield item
        finally:
            sizes.remove(batch_size)


def loop_batch_size() -> int | None:
    return _loops.batch_sizes[-1] if _loops.batch_sizes else None
