"""How many native threads serve a call."""

import os
from typing import Any

from ..._base.checks import natural_number, positive_integer
from ..._base.cores import available_cores
from ...errors import BadValueError
from .devices import Device

_MOST_THREADS_PER_CORE = 100
_CURRENT_DEVICE = -1

_chosen: int | None = None


def checked_num_threads(name: str, value: Any) -> int:
    count, most = positive_integer(name, value), _MOST_THREADS_PER_CORE * (os.cpu_count() or 1)
    if count > most:
        raise BadValueError(f"`{name}` is {count}, and the limit on this machine is {most}")
    return count


def _default_num_threads() -> int:
    text = os.environ.get("DALI_NUM_THREADS", "").strip()
    if not text:
        return available_cores()
    if not text.isdecimal():
        raise BadValueError(f"DALI_NUM_THREADS must be a positive integer, not {text!r}")
    return checked_num_threads("DALI_NUM_THREADS", int(text))


def get_num_threads() -> int:
    """The number from `set_num_threads`, or else from DALI_NUM_THREADS, or else one per core."""
    global _chosen
    if _chosen is None:
        _chosen = _default_num_threads()
    return _chosen


def set_num_threads(n: int | None) -> None:
    """Sets the threads of all contexts that name no number. None goes back to the default."""
    global _chosen
    _chosen = None if n is None else checked_num_threads("n", n)


class ThreadPool:
    """Threads for an `EvalContext`. All pools of one size share the same threads.

    `device_id` is a tuning hint of DALI's: any thread serves any GPU.
    """

    def __init__(
        self, num_threads: int | None = None, *, device_id: int | None = _CURRENT_DEVICE
    ) -> None:
        self._num_threads = (
            get_num_threads()
            if num_threads is None
            else positive_integer("num_threads", num_threads)
        )
        is_named = device_id is not None and device_id != _CURRENT_DEVICE
        self._device_id = natural_number("device_id", device_id) if is_named else device_id

    @property
    def num_threads(self) -> int:
        return self._num_threads

    @property
    def device_id(self) -> int | None:
        return Device.current().device_id if self._device_id == _CURRENT_DEVICE else self._device_id
