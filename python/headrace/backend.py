"""The names of DALI's native module that scripts use."""

import ctypes
from typing import Any

from . import _native
from . import tfrecord as tfrecord
from . import types as types
from ._graph.catalog import names_on as _names_on
from ._graph.introspection import OpSchema, OpSpec
from .pipeline._memory import (
    GetDeviceBufferGrowthFactor,
    GetHostBufferGrowthFactor,
    GetHostBufferShrinkThreshold,
    PreallocateDeviceMemory,
    PreallocatePinnedMemory,
    ReleaseUnusedMemory,
    RestrictPinnedMemUsage,
    SetBufferGrowthFactor,
    SetDeviceBufferGrowthFactor,
    SetHostBufferGrowthFactor,
    SetHostBufferShrinkThreshold,
)
from .tensors import TensorCPU, TensorGPU, TensorListCPU, TensorListGPU

__all__ = [
    "CheckDLPackCapsule",
    "GetCUDACurrentDevice",
    "GetCUDADeviceCount",
    "GetCudaVersion",
    "GetCufftVersion",
    "GetCxx11AbiFlag",
    "GetDeviceBufferGrowthFactor",
    "GetHostBufferGrowthFactor",
    "GetHostBufferShrinkThreshold",
    "GetNppVersion",
    "GetNvimgcodecVersion",
    "GetNvjpegVersion",
    "GetSchema",
    "OpSchema",
    "OpSpec",
    "PreallocateDeviceMemory",
    "PreallocatePinnedMemory",
    "RegisteredCPUOps",
    "RegisteredGPUOps",
    "RegisteredMixedOps",
    "ReleaseUnusedMemory",
    "RestrictPinnedMemUsage",
    "SetBufferGrowthFactor",
    "SetDeviceBufferGrowthFactor",
    "SetHostBufferGrowthFactor",
    "SetHostBufferShrinkThreshold",
    "TensorCPU",
    "TensorGPU",
    "TensorListCPU",
    "TensorListGPU",
    "TryGetSchema",
]

# The compiler's version without its dots, so 12986 for 12.9.86; 0 in a build without CUDA.
__cuda_version__ = int(_native.cuda_version.replace(".", "") or 0)


def CheckDLPackCapsule(ptr: object) -> tuple[bool, bool]:
    """Whether `ptr` is a DLPack capsule that has not been used, and whether it is on a GPU."""
    is_on_gpu = _native.dlpack_is_on_gpu(ptr)
    return is_on_gpu is not None, bool(is_on_gpu)


def GetCUDADeviceCount() -> int:
    """The number of GPUs; zero without a driver."""
    return _native.gpu_count()


def GetCUDACurrentDevice() -> int:
    """The GPU that is current on this thread."""
    return _native.current_gpu()


def GetCudaVersion() -> int:
    """The newest CUDA that the driver supports, such as 12090 for 12.9; zero without a driver."""
    version = ctypes.c_int()
    try:
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    except OSError:
        return 0
    return version.value


def _unused_library_version() -> int:
    """-1, as DALI gives for a library that it cannot load: Headrace does not use this one."""
    return -1


GetCufftVersion = GetNppVersion = GetNvimgcodecVersion = GetNvjpegVersion = _unused_library_version


def GetCxx11AbiFlag() -> int:
    """The `_GLIBCXX_USE_CXX11_ABI` of `sysconfig.get_compile_flags`."""
    return 1


def GetSchema(name: str) -> OpSchema:
    """What an operator declares. Its name is such as "Resize" or "readers__File"."""
    return OpSchema(name)


def TryGetSchema(name: str) -> OpSchema | None:
    return None if _native.find_schema(name) is None else OpSchema(name)


# No operator here is internal: the graph's own copies are not in the registry.


def RegisteredCPUOps(internal_ops: bool = False) -> list[str]:
    return _names_on("cpu")


def RegisteredGPUOps(internal_ops: bool = False) -> list[str]:
    return _names_on("gpu")


def RegisteredMixedOps(internal_ops: bool = False) -> list[str]:
    return _names_on("mixed")


def __getattr__(name: str) -> Any:
    raise AttributeError(
        f"Headrace does not have `backend.{name}`; of DALI's backend it has {', '.join(__all__)}"
    )
