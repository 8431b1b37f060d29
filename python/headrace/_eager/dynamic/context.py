"""Where calls run: the current device, context and mode of each thread."""

from __future__ import annotations

import threading
from enum import Enum
from typing import Any

from ... import _native
from ..._base.arrays import DLPACK_CPU, DLPACK_CUDA, DLPACK_CUDA_MANAGED
from ..._base.checks import natural_number, positive_integer
from ..._base.missing import unbuilt
from ..._base.streams import stream_handle
from ...errors import BadTypeError, BadValueError
from ..call import Resources, cpu_is_forced, default_resources

_DLPACK_PINNED = 3
_DLPACK_TYPES = {DLPACK_CPU: "cpu", _DLPACK_PINNED: "cpu"} | dict.fromkeys(
    (DLPACK_CUDA, DLPACK_CUDA_MANAGED), "gpu"
)


class _Entered(threading.local):
    """The objects whose `with` statements this thread is in."""

    def __init__(self) -> None:
        self.devices: list[Device] = []
        self.contexts: list[EvalContext] = []
        self.modes: list[EvalMode] = []
        self.gpu_ids: list[int | None] = [None]  # as devices and contexts have chosen


_entered = _Entered()


class Device:
    """Named "cpu", "gpu", "gpu:1" or "mixed". A `with` statement makes it current."""

    def __init__(self, name: str, device_id: int | None = None) -> None:
        kind, colon, number = name.partition(":")
        self.device_type = "gpu" if kind == "cuda" else kind
        if self.device_type not in ("cpu", "gpu", "mixed") or (colon and not number.isdecimal()):
            raise BadValueError(f'a device is "cpu", "gpu", "gpu:N" or "mixed", not {name!r}')
        if colon and device_id is not None:
            raise BadValueError(f"device {name!r} has a number already")
        if colon:
            device_id = int(number)
        if device_id is None:
            device_id = self.default_device_id(self.device_type)
        self.device_id = natural_number("device_id", device_id)

    @staticmethod
    def default_device_id(device_type: str) -> int:
        if device_type == "cpu":
            return 0
        chosen = _entered.gpu_ids[-1]
        return _native.current_gpu() if chosen is None else chosen

    @staticmethod
    def current() -> Device:
        """That of the innermost `with`, or else the current GPU if there is one."""
        if _entered.devices:
            return _entered.devices[-1]
        has_gpu = not cpu_is_forced() and _native.gpu_count() > 0
        return Device("gpu" if has_gpu else "cpu")

    @staticmethod
    def type_from_dlpack(dev_type: int) -> str:
        if int(dev_type) not in _DLPACK_TYPES:
            raise BadValueError(f"DLPack device type {dev_type} is neither the host nor a CUDA GPU")
        return _DLPACK_TYPES[int(dev_type)]

    @staticmethod
    def from_dlpack(dlpack_device: Any) -> Device:
        """From an array, or from what its `__dlpack_device__` gives."""
        is_pair = isinstance(dlpack_device, tuple)
        kind, number = dlpack_device if is_pair else dlpack_device.__dlpack_device__()
        name = Device.type_from_dlpack(kind)
        return Device(name, number if name == "gpu" else 0)

    def __enter__(self) -> Device:
        _entered.devices.append(self)
        is_gpu = self.device_type != "cpu"
        _entered.gpu_ids.append(self.device_id if is_gpu else _entered.gpu_ids[-1])
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.devices.pop()
        _entered.gpu_ids.pop()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return f"{self.device_type}:{self.device_id}"

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"


def device(obj: Any, id: int | None = None) -> Device:
    """A `Device` from one, from its name or from a `torch.device`."""
    if isinstance(obj, Device):
        if id not in (None, obj.device_id):
            raise BadValueError(f"device {obj} has a number already")
        return obj
    if isinstance(obj, str) or type(obj).__module__ == "torch":
        return Device(str(obj), id)
    raise BadTypeError(f"expected a device or its name, got {type(obj).__name__}")


class EvalContext:
    """The number of threads, the GPU and the stream of the calls in a `with` statement.

    Calls return complete results. `cuda_stream` is the stream that produces the arrays which are
    passed in, and that uses the results.
    """

    def __init__(
        self,
        *,
        num_threads: int | None = None,
        device_id: int | None = None,
        cuda_stream: Any = None,
    ) -> None:
        self._num_threads = (
            default_resources().num_threads
            if num_threads is None
            else positive_integer("num_threads", num_threads)
        )
        self._device_id = None if device_id is None else natural_number("device_id", device_id)
        self._cuda_stream = cuda_stream
        self._stream_handle = stream_handle(cuda_stream)

    @staticmethod
    def default() -> EvalContext:
        """It has a thread for each processor."""
        return _DEFAULT_CONTEXT

    @staticmethod
    def current() -> EvalContext:
        return _entered.contexts[-1] if _entered.contexts else _DEFAULT_CONTEXT

    @property
    def device_id(self) -> int:
        return Device.default_device_id("gpu") if self._device_id is None else self._device_id

    @property
    def cuda_stream(self) -> Any:
        return self._cuda_stream

    def evaluate_all(self) -> None:
        """Not needed: no call is ever pending."""

    @unbuilt("a cache of results")
    def cache_results(self, invocation: Any, results: Any) -> None: ...

    @unbuilt("a cache of results")
    def cached_results(self, invocation: Any) -> None: ...

    def __enter__(self) -> EvalContext:
        _entered.contexts.append(self)
        chosen = self._device_id
        _entered.gpu_ids.append(_entered.gpu_ids[-1] if chosen is None else chosen)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.contexts.pop()
        _entered.gpu_ids.pop()


_DEFAULT_CONTEXT = EvalContext()


class EvalMode(Enum):
    """A tuning hint of DALI's, for `with` statements. Headrace always works as `sync_full`."""

    default = 1
    deferred = 2
    eager = 3
    sync_cpu = 4
    sync_full = 5

    @staticmethod
    def current() -> EvalMode:
        return _entered.modes[-1] if _entered.modes else EvalMode.default

    def __enter__(self) -> EvalMode:
        _entered.modes.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.modes.pop()


def current_stream() -> int:
    return EvalContext.current()._stream_handle


def placement(asked: Any = None) -> tuple[str | None, Resources]:
    """The kind of device that a `device` argument names, and the resources of its call."""
    num_threads = EvalContext.current()._num_threads
    if asked is None or (isinstance(asked, str) and asked in ("cpu", "gpu", "mixed")):
        return asked, Resources(num_threads, _entered.gpu_ids[-1])
    named = device(asked)
    gpu_id = None if named.device_type == "cpu" else named.device_id
    return named.device_type, Resources(num_threads, gpu_id)
