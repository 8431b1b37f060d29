"""The names of DALI's native module that scripts use."""

from typing import Any

from . import _native
from .tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

__all__ = [
    "GetCUDACurrentDevice",
    "GetCUDADeviceCount",
    "RegisteredCPUOps",
    "RegisteredGPUOps",
    "RegisteredMixedOps",
    "TensorCPU",
    "TensorGPU",
    "TensorListCPU",
    "TensorListGPU",
]


def GetCUDADeviceCount() -> int:
    """The number of GPUs; zero without a driver."""
    return _native.gpu_count()


def GetCUDACurrentDevice() -> int:
    """The GPU that is current on this thread."""
    return _native.current_gpu()


def _schema_names(backend: str) -> list[str]:
    return [schema.name for schema in _native.schemas() if backend in schema.backends]


def RegisteredCPUOps() -> list[str]:
    return _schema_names("cpu")


def RegisteredGPUOps() -> list[str]:
    return _schema_names("gpu")


def RegisteredMixedOps() -> list[str]:
    return _schema_names("mixed")


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"Headrace does not have `backend.{name}`; of DALI's backend it has {', '.join(__all__)}"
    )
