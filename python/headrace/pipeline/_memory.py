"""DALI's controls of memory. All but `ReleaseUnusedMemory` are tuning hints, which are read back.

Headrace's pools find their sizes by themselves.
"""

from ..errors import BadValueError
from ._runner import live_runners

_MAX_GROWTH = 4
_hints = {"shrink": 0.5, "host": 1.1, "device": 1.1}


def _checked(what: str, value: float, lowest: float, highest: float) -> float:
    if not lowest <= value <= highest:
        raise BadValueError(f"{what} must be from {lowest} to {highest}, not {value}")
    return float(value)


def SetHostBufferShrinkThreshold(threshold: float) -> None:
    _hints["shrink"] = _checked("the threshold", threshold, 0, 1)


def GetHostBufferShrinkThreshold() -> float:
    return _hints["shrink"]


def SetHostBufferGrowthFactor(factor: float) -> None:
    _hints["host"] = _checked("the factor", factor, 1, _MAX_GROWTH)


def GetHostBufferGrowthFactor() -> float:
    return _hints["host"]


def SetDeviceBufferGrowthFactor(factor: float) -> None:
    _hints["device"] = _checked("the factor", factor, 1, _MAX_GROWTH)


def GetDeviceBufferGrowthFactor() -> float:
    return _hints["device"]


def SetBufferGrowthFactor(factor: float) -> None:
    SetHostBufferGrowthFactor(factor)
    SetDeviceBufferGrowthFactor(factor)


def PreallocateDeviceMemory(bytes: int, device_id: int = -1) -> None:
    """A hint. Each pipeline has pools of its own, which grow in its first iterations."""


def PreallocatePinnedMemory(bytes: int) -> None:
    """A hint, as `PreallocateDeviceMemory` is."""


def RestrictPinnedMemUsage() -> bool:
    """Whether pinned memory is avoided, which it never is."""
    return False


def ReleaseUnusedMemory() -> None:
    """Frees the blocks that the pools of built pipelines keep for later."""
    for reference in live_runners.valuerefs():
        if runner := reference():
            runner.native.release_unused_memory()
