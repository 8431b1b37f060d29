"""The CPU and the GPUs, as objects."""

from __future__ import annotations

from typing import Any, ClassVar

from ... import _native
from ..._base.arrays import DLPACK_CPU, DLPACK_CUDA, DLPACK_CUDA_MANAGED
from ..._base.checks import natural_number
from ..._base.devices import has_gpu
from ...errors import BadTypeError, BadValueError
from . import scopes

_DLPACK_PINNED = 3
_DLPACK_TYPES = {DLPACK_CPU: "cpu", _DLPACK_PINNED: "cpu"} | dict.fromkeys(
    (DLPACK_CUDA, DLPACK_CUDA_MANAGED), "gpu"
)


class Device(scopes.Scope):
    """Named "cpu", "gpu", "gpu:1" or "mixed". A `with` statement makes it current."""

    CPU: ClassVar[Device]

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
        self._number = natural_number("device_id", device_id)

    @property
    def device_id(self) -> int | None:
        """The CPU's is 0 in DALI 1.53, and None in DALI 2."""
        return None if self.device_type == "cpu" and _native.follows_dali_2() else self._number

    @device_id.setter
    def device_id(self, value: int) -> None:
        self._number = value

    @staticmethod
    def default_device_id(device_type: str) -> int:
        if device_type == "cpu":
            return 0
        chosen = scopes.chosen_gpu()
        return _native.current_gpu() if chosen is None else chosen

    @staticmethod
    def current() -> Device:
        """That of the innermost `with`, or else the current GPU if there is one."""
        return scopes.innermost(Device) or Device("gpu" if has_gpu() else "cpu")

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

    def _chosen_gpu(self) -> int | None:
        return None if self.device_type == "cpu" else self._number

    def __enter__(self) -> Device:
        scopes.enter(self)
        return self

    def __exit__(self, *exception: object) -> None:
        scopes.leave(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return self.device_type if self.device_id is None else f"{self.device_type}:{self._number}"

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"


Device.CPU = Device("cpu")


def device(obj: Any, id: int | None = None) -> Device:
    """A `Device` from one, from its name or from a `torch.device`."""
    if isinstance(obj, Device):
        if id not in (None, obj.device_id):
            raise BadValueError(f"device {obj} has a number already")
        return obj
    if isinstance(obj, str) or type(obj).__module__ == "torch":
        return Device(str(obj), id)
    raise BadTypeError(f"expected a device or its name, got {type(obj).__name__}")
