"""Where the eager and dynamic modes get their random numbers."""

from __future__ import annotations

import operator
import os
import re
import threading
from typing import Any

from .. import _native
from .._base.checks import natural_number
from .._base.forks import fork_safe_lock
from ..errors import BadTypeError, BadValueError

_MASK = 2**64 - 1
_STATE = re.compile(r"headrace-rng:1:(-?\d{1,20}):(\d{1,20})", re.ASCII)  # version, seed, count

_counting = fork_safe_lock()  # not each generator's own, since generators are copied and pickled


class RNG:
    """Gives each call of a random operator its numbers.

    Generators in the same state give an operator the same numbers, on either device. Without a
    `seed` or a `state`, a seed is drawn from the system.
    """

    def __init__(self, seed: int | None = None, state: str | None = None) -> None:
        if state is None:
            self.seed = int.from_bytes(os.urandom(4), "little") if seed is None else seed
        elif seed is None:
            self.set_state(state)
        else:
            raise BadValueError("give a generator a `seed` or a `state`, not both")

    @property
    def seed(self) -> int:
        """Setting it starts the sequence over."""
        return self._seed

    @seed.setter
    def seed(self, value: Any) -> None:
        try:
            self._seed = operator.index(value)
        except TypeError:
            raise BadTypeError(f"a seed must be an integer, not {value!r:.80}") from None
        self._count = 0

    def __call__(self) -> int:
        """The next number, from 0 to 2**32 - 1."""
        return self._draw() >> 32

    def advance(self, n: int) -> None:
        """Skips `n` numbers. A call of a random operator uses one."""
        self._take(natural_number("n", n, bits=65))

    def get_state(self, *, cuda_stream: Any = None) -> str:
        """Where the generator is, as text. `cuda_stream` is not needed: it is on the host."""
        seed = self._seed if abs(self._seed) <= _MASK else self._seed & _MASK
        return f"headrace-rng:1:{seed}:{self._count}"

    def set_state(self, value: str) -> None:
        """Goes on from where `get_state` was called."""
        if not isinstance(value, str):
            raise BadTypeError(f"a state must come from `get_state`, not be {value!r:.80}")
        fields = _STATE.fullmatch(value.strip())
        if fields is None or int(fields[2]) > _MASK:
            raise BadValueError(f"{value!r:.80} is not a state of version 1 of Headrace's RNG")
        self._seed, self._count = int(fields[1]), int(fields[2])

    @property
    def state(self) -> str:
        return self.get_state()

    @state.setter
    def state(self, value: str) -> None:
        self.set_state(value)

    def clone(self) -> RNG:
        """A generator that will give the same numbers as this one."""
        twin = RNG(self._seed)
        twin._count = self._count
        return twin

    def __repr__(self) -> str:
        return f"RNG(seed={self._seed})"

    def _draw(self, seed: int | None = None) -> int:
        """64 bits. Another `seed` gives what that generator would at this point."""
        return _native.mix_seed((self._seed if seed is None else seed) & _MASK, self._take(1))

    def _take(self, n: int) -> int:
        """Returns the position of the first of the next `n` numbers."""
        with _counting:
            first, self._count = self._count, (self._count + n) & _MASK
        return first


class _Default(threading.local):
    def __init__(self) -> None:
        self.rng = RNG()
        self.unchosen_seed = self.rng.seed


_default = _Default()


def get_default_rng() -> RNG:
    """The generator of this thread's calls that name none."""
    return _default.rng


def set_seed(seed: int) -> None:
    """Starts this thread's default generator over from `seed`."""
    _default.rng.seed = seed


def draw(rng: RNG | None, seed: int | None) -> int:
    """The 64 bits of one call. An operator's own `seed` replaces that of the default generator."""
    if rng is None:
        return _default.rng._draw(seed)
    if not isinstance(rng, RNG):
        raise BadTypeError(f"`rng` must be a random.RNG, not {type(rng).__name__}")
    return rng._draw() if seed is None else _native.mix_seed(rng._draw(), seed & _MASK)


def _reseed_in_child() -> None:
    """Or all forked workers would augment alike."""
    if _default.rng.seed == _default.unchosen_seed:
        _default.rng.seed = _default.unchosen_seed = RNG().seed


os.register_at_fork(after_in_child=_reseed_in_child)
