"""Tensors and batches in host memory, and their exchange with NumPy, PyTorch and JAX."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from headrace import fn, types
from headrace.tensors import TensorCPU, TensorListCPU, TensorListGPU
from helpers import pipeline_of

DTYPES = [types.to_numpy_type(types.DALIDataType(number)) for number in range(types.BOOL + 1)]


def output_of(data):
    return pipeline_of(lambda: fn.external_source(lambda: data), batch_size=len(data)).run()[0]


class OnlyDLPack:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self):  # as before DLPack 1.0
        return self._array.__dlpack__()

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


class OnlyArrayInterface:
    def __init__(self, array):
        self._array = array
        self.__array_interface__ = array.__array_interface__


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_protocol_shares_memory_both_ways(dtype):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    for wrap in (np.asarray, memoryview, OnlyDLPack, OnlyArrayInterface, np.ndarray.__dlpack__):
        tensor = TensorCPU(wrap(array))
        for view in (
            np.asarray(tensor),
            np.asarray(memoryview(tensor)),
            np.asarray(OnlyArrayInterface(tensor)),
            np.from_dlpack(tensor),
            np.from_dlpack(OnlyDLPack(tensor)),
        ):
            np.testing.assert_array_equal(view, array, strict=True)
            assert view.ctypes.data == array.ctypes.data == tensor.data_ptr()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_any_strided_view_comes_in_whole(data):
    shape = data.draw(npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=9))
    array = np.arange(np.prod(shape)).reshape(shape).astype(data.draw(st.sampled_from(DTYPES)))
    view = np.asarray(array[data.draw(npst.basic_indices(shape, allow_newaxis=True))])
    view = view.transpose(data.draw(st.permutations(range(view.ndim))))
    if data.draw(st.booleans()):
        view = np.broadcast_to(view, [3 if extent == 1 else extent for extent in view.shape])
    np.testing.assert_array_equal(np.asarray(TensorCPU(view)), view, strict=True)


def test_a_dense_batch():
    data = np.arange(12, dtype=np.int16).reshape(2, 2, 3)
    batch = TensorListCPU(data, "HW")
    assert (len(batch), batch.ndim(), batch.dtype, batch.layout()) == (2, 2, types.INT16, "HW")
    assert batch.shape() == [(2, 3)] * 2 and batch[-1].shape() == [2, 3]
    assert batch.is_dense_tensor() and batch.as_tensor().layout() == "NHW"
    assert batch.data_ptr() == batch.as_array().ctypes.data == data.ctypes.data
    np.testing.assert_array_equal(batch.at(1), data[1])
    np.testing.assert_array_equal(batch.as_reshaped_tensor([3, 4]), data.reshape(3, 4))
    assert "layout=HW" in repr(batch) and "[ 9 10 11]" in repr(batch)
    with pytest.raises(IndexError, match="no sample 2"):
        batch[2]
    with pytest.raises(ValueError, match="does not fit"):
        batch.set_layout("HWC")
    with pytest.raises(ValueError, match="cannot be viewed"):
        batch.as_reshaped_tensor([5])
    with pytest.raises(TypeError, match="GPU memory"):
        TensorListGPU(data)


def test_a_ragged_batch():
    batch = output_of([np.uint8([1]), np.uint8([2, 3])])
    assert not batch.is_dense_tensor()
    with pytest.raises(RuntimeError, match="different shapes"):
        batch.as_array()
    packed = np.zeros(3, np.uint8)
    batch.copy_to_external(ctypes.c_void_p(packed.ctypes.data))
    assert packed.tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="null"):
        batch.copy_to_external(None)


def test_a_batch_of_separate_samples():
    batch = TensorListCPU([TensorCPU(np.float32([1])), np.float32([2])])
    assert batch.as_array().tolist() == [[1], [2]]
    batch.reinterpret(types.UINT32)
    assert batch.at(0).tolist() == [0x3F800000]
    assert TensorListCPU.broadcast(batch[0], 3).shape() == [(1,)] * 3


def test_squeeze():
    tensor = TensorCPU(np.zeros((1, 2, 1)), "HWC")
    assert not tensor.squeeze(1)
    assert tensor.squeeze(-1) and (tensor.shape(), tensor.layout()) == ([1, 2], "HW")
    assert tensor.squeeze() and (tensor.shape(), tensor.layout()) == ([2], "W")


def test_a_batch_from_a_list_of_dlpack_objects():
    arrays = [np.arange(6).reshape(2, 3), np.arange(6).reshape(2, 3) + 6]
    shared, packed = (
        TensorListCPU.from_dlpack_list(list(map(OnlyDLPack, arrays)), "HW", contiguous)
        for contiguous in (False, True)
    )
    assert np.shares_memory(shared.at(1), arrays[1]) and shared.layout() == packed.layout() == "HW"
    assert packed.at(1).ctypes.data == packed.at(0).ctypes.data + arrays[0].nbytes
    assert packed.as_array().ravel().tolist() == list(range(12))


def test_dlpack_options():
    tensor = TensorCPU(np.arange(3))
    assert '"dltensor"' in repr(tensor.__dlpack__())
    assert "dltensor_versioned" in repr(tensor.__dlpack__(max_version=(1, 3), dl_device=(1, 0)))
    copy = np.asarray(TensorCPU(tensor.__dlpack__(copy=True)))
    assert copy.tolist() == [0, 1, 2] and copy.ctypes.data != tensor.data_ptr()
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(2, 0))
    capsule = tensor.__dlpack__()
    TensorCPU(capsule)
    with pytest.raises(ValueError, match="not been used"):
        TensorCPU(capsule)


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack, TensorCPU.__dlpack__])
def test_the_last_view_keeps_and_then_frees_its_source(export):
    array = np.arange(3)
    alive = weakref.ref(array)
    view = export(TensorCPU(array))
    del array
    gc.collect()
    assert alive() is not None
    del view
    gc.collect()
    assert alive() is None


def test_torch():
    torch = pytest.importorskip("torch")
    data = torch.arange(24).reshape(2, 3, 4).permute(0, 2, 1)[:, ::2]
    for batch in (output_of(data), output_of(list(data))):
        result = torch.from_dlpack(batch.as_tensor())
        assert torch.equal(result, data) and result.data_ptr() == batch.data_ptr()
    assert types.to_dali_type(torch.float16) is types.FLOAT16
    with pytest.raises(TypeError, match="bfloat16"):
        TensorCPU(torch.zeros(1, dtype=torch.bfloat16))


def test_jax():
    jnp = pytest.importorskip("jax.numpy")
    batch = output_of(jnp.asarray(np.float32([[1, 2], [3, 4]])))
    result = jnp.from_dlpack(batch.as_tensor())
    assert result.tolist() == [[1, 2], [3, 4]]
    assert result.unsafe_buffer_pointer() == batch.data_ptr()
