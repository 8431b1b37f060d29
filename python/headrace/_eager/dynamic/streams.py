"""CUDA streams, and the one that each thread and each GPU has chosen.

Headrace works on streams of its own, and its results are complete. The user's stream is the one on
which inputs are produced and results are used.
"""

from __future__ import annotations

import functools
import threading
import weakref
from collections import defaultdict
from typing import Any, ClassVar

from ... import _native
from ..._base.checks import natural_number
from ..._base.devices import cpu_is_forced, has_gpu
from ..._base.streams import LEGACY_DEFAULT, stream_handle
from ...errors import BadTypeError, BadValueError
from .devices import Device

# Streams are reused and never destroyed, since a buffer may outlive the stream that it was used on.
_idle: defaultdict[int, list[int]] = defaultdict(list)
_defaults: dict[int, Stream] = {}


class _Current(threading.local):
    def __init__(self) -> None:
        self.streams: dict[int, Stream] = {}


_current = _Current()


def _gpu_id(device_id: int | None) -> int:
    if device_id is None:
        return Device.default_device_id("gpu")
    return natural_number("device_id", device_id)


def _gpu_of(foreign: Any) -> int | None:
    """As the streams of Headrace, CuPy, PyTorch and cuda.core tell it. A handle does not."""
    device = getattr(foreign, "device", None)
    for owner, name in ((foreign, "device_id"), (device, "index"), (device, "device_id")):
        if isinstance(number := getattr(owner, name, None), int) and number >= 0:
            return number
    return None


def _take_idle(gpu_id: int) -> int:
    try:
        return _idle[gpu_id].pop()
    except IndexError:
        return _native.make_lasting_stream(gpu_id)


class Stream:
    """A new CUDA stream, or another library's. `stream` describes the arguments."""

    create_new: ClassVar[object] = object()

    def __init__(self, *, stream: Any = create_new, device_id: int | None = None) -> None:
        if stream is None:
            raise BadValueError("`stream` is None; leave it out to make a new stream")
        self._wrapped = None if stream is Stream.create_new else stream
        own = _gpu_of(self._wrapped)
        if own is not None and device_id not in (None, own):
            raise BadValueError(f"`device_id` is {device_id}, but the stream is on GPU {own}")
        self._device_id = _gpu_id(device_id) if own is None else own
        if self._wrapped is None and not cpu_is_forced():
            self._handle = _take_idle(self._device_id)
            weakref.finalize(self, _idle[self._device_id].append, self._handle)
        else:
            self._handle = stream_handle(self._wrapped)

    @property
    def handle(self) -> int:
        """The `cudaStream_t`."""
        return self._handle

    @property
    def device_id(self) -> int:
        return self._device_id

    def synchronize(self) -> None:
        """Waits for all that is queued on the stream."""
        if not cpu_is_forced():
            _native.wait_for_stream(self._device_id, self._handle)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle

    def __getattr__(self, name: str) -> Any:
        """It also stands in for the object that it wraps."""
        if name.startswith("_") or not hasattr(self._wrapped, name):
            raise AttributeError(f"'Stream' object has no attribute {name!r}")
        return getattr(self._wrapped, name)

    def __eq__(self, other: object) -> bool:
        try:
            is_same = other is not None and stream_handle(other) == self._handle
        except BadTypeError:
            return NotImplemented
        return is_same and _gpu_of(other) in (None, self._device_id)

    def __hash__(self) -> int:
        return hash(self._handle)

    def __repr__(self) -> str:
        return f"Stream(stream={self._handle:#x}, device_id={self._device_id})"


def stream(*, stream: Any = Stream.create_new, device_id: int | None = None) -> Stream | None:
    """Makes a stream, or wraps a handle, a PyTorch stream or an object with `__cuda_stream__`.

    None gives None. A new stream, or a bare handle, is on GPU `device_id` or else the current one.
    """
    if stream is None or (isinstance(stream, Stream) and device_id in (None, stream.device_id)):
        return stream
    return Stream(stream=stream, device_id=device_id)


def _choose(streams: dict[int, Stream], cuda_stream: Any, device_id: int | None) -> None:
    chosen = stream(stream=cuda_stream, device_id=device_id)
    if chosen is None:
        streams.pop(_gpu_id(device_id), None)
    else:
        streams[chosen.device_id] = chosen


def set_default_stream(cuda_stream: Any, /, device_id: int | None = None) -> None:
    """Chooses a GPU's stream for all threads that have not chosen one. None clears it."""
    _choose(_defaults, cuda_stream, device_id)


def get_default_stream(device_id: int | None = None) -> Stream | None:
    """What `set_default_stream` has chosen for that GPU, or for the current one."""
    return _defaults.get(_gpu_id(device_id)) if _defaults else None


def set_current_stream(cuda_stream: Any, /) -> None:
    """Chooses this thread's stream for the current GPU. None clears it."""
    _choose(_current.streams, cuda_stream, _gpu_id(None))


def chosen_streams() -> dict[int, Stream]:
    """Those that this thread has now, by GPU."""
    return _defaults | _current.streams


@functools.cache
def _legacy_default(gpu_id: int) -> Stream:
    return Stream(stream=LEGACY_DEFAULT, device_id=gpu_id)


def stream_among(streams: dict[int, Stream], device_id: int | None) -> Stream | None:
    """That GPU's, or else CUDA's default stream if there is a GPU."""
    chosen = streams.get(_gpu_id(device_id)) if streams else None
    if chosen is None and has_gpu():
        return _legacy_default(_gpu_id(device_id))
    return chosen


def get_current_stream() -> Stream | None:
    """This thread's, or else the default one, or else CUDA's default stream. None without a GPU."""
    return stream_among(chosen_streams(), None)
