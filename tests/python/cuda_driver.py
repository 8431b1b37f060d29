"""Just enough of CUDA's driver to hold streams up and fill memory, with no framework."""

import ctypes
import functools
from ctypes import byref, c_size_t, c_void_p

import numpy as np

_NON_BLOCKING = 1


@functools.cache
def _library():
    cuda = ctypes.CDLL("libcuda.so.1")
    context = c_void_p()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    return cuda


def call(name, *arguments):
    assert getattr(_library(), name)(*arguments) == 0, name


class Stream:
    def __init__(self):
        self.handle = c_void_p()
        call("cuStreamCreate", byref(self.handle), _NON_BLOCKING)

    def stall(self):
        """What is queued next starts 0.2 s from now at the earliest."""
        call("cuLaunchHostFunc", self.handle, ctypes.CDLL(None).usleep, c_void_p(200_000))

    def copy(self, to, source, size):
        call("cuMemcpyDtoDAsync_v2", c_void_p(to), c_void_p(source), c_size_t(size), self.handle)

    def synchronize(self):
        call("cuStreamSynchronize", self.handle)


class DeviceArray:
    """A copy of a packed array, on offer through the CUDA array interface. It is never freed."""

    def __init__(self, array):
        pointer = c_void_p()
        call("cuMemAlloc_v2", byref(pointer), c_size_t(array.nbytes))
        call("cuMemcpyHtoD_v2", pointer, c_void_p(array.ctypes.data), c_size_t(array.nbytes))
        call("cuStreamSynchronize", None)
        self.address, self.host = pointer.value, array
        self.present_as(array)

    def present_as(self, view, stream=None):
        """Takes the shape, strides and offset of a view of the array that it was made from."""
        self.__cuda_array_interface__ = {
            **view.__array_interface__,
            "data": (self.address + view.ctypes.data - self.host.ctypes.data, False),
            "stream": stream and stream.handle.value,
        }
        return self

    def read(self):
        result = np.empty_like(self.host)
        target, size = c_void_p(result.ctypes.data), c_size_t(result.nbytes)
        call("cuMemcpyDtoH_v2", target, c_void_p(self.address), size)
        return result
