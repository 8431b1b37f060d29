"""GPU data in and out. Streams are stalled, so that a missing wait gives wrong values."""

import numpy as np
import pytest

from cuda_driver import DeviceArray, Stream
from headrace import fn, types
from headrace.tensors import TensorCPU, TensorGPU, TensorListGPU
from helpers import pipeline_of

pytestmark = pytest.mark.gpu

DATA = np.arange(2 * 30 * 40, dtype=np.int32).reshape(2, 30, 40)


def numbered_batches():
    return pipeline_of(lambda: fn.external_source(lambda i: DATA + i).gpu())


def filled_late(stream):
    """Zeros that become DATA in the order of `stream`."""
    source, target = DeviceArray(DATA), DeviceArray(np.zeros_like(DATA))
    stream.stall()
    stream.copy(target.address, source.address, DATA.nbytes)
    return target


def test_exports():
    (batch,) = numbered_batches().run()
    tensor = batch.as_tensor()
    assert isinstance(batch, TensorListGPU) and tensor.__dlpack_device__() == (2, 0)
    interface = tensor.__cuda_array_interface__
    assert (interface["shape"], interface["typestr"]) == (DATA.shape, "<i4")
    assert interface["data"][0] == batch.data_ptr() == TensorGPU(tensor.__dlpack__()).data_ptr()
    copy = TensorGPU(tensor.__dlpack__(max_version=(1, 0), copy=True))
    assert copy.data_ptr() != tensor.data_ptr()
    np.testing.assert_array_equal(copy.as_cpu(), DATA)
    np.testing.assert_array_equal(batch.at(1).as_cpu(), DATA[1])
    on_host = TensorCPU(tensor.__dlpack__(dl_device=(1, 0)))
    np.testing.assert_array_equal(on_host, DATA)
    with pytest.raises(TypeError, match="as_cpu"):
        np.asarray(tensor)


@pytest.mark.parametrize(
    "view",
    [DATA, DATA[:, 3:, ::2], DATA[::-1, :, ::-3], DATA.T, np.broadcast_to(DATA[:, :1], DATA.shape)],
)
def test_strided_inputs(view):
    batch = TensorListGPU(DeviceArray(DATA).present_as(view))
    np.testing.assert_array_equal(batch.as_cpu().as_array(), view)


@pytest.mark.parametrize("told_by", ["array", "argument"])
@pytest.mark.parametrize("no_copy, step", [(False, 1), (True, 1), (False, 2)])
def test_an_input_is_read_after_its_producer(told_by, no_copy, step, device):
    pipe = pipeline_of(
        lambda: fn.cast(
            fn.external_source(name="x", device=device, no_copy=no_copy), dtype=types.FLOAT
        )
    )
    pipe.run(x=DeviceArray(DATA + 1))  # loading kernels would synchronise by itself
    stream = Stream()
    array = filled_late(stream)
    array.present_as(array.host[:, ::step], stream if told_by == "array" else None)
    pipe.feed_input("x", array, cuda_stream=stream if told_by == "argument" else None)
    np.testing.assert_array_equal(pipe.run()[0].as_cpu().as_array(), DATA[:, ::step])


def test_a_constructor_waits_for_the_producer():
    stream = Stream()
    np.testing.assert_array_equal(TensorGPU(filled_late(stream), stream=stream).as_cpu(), DATA)


@pytest.mark.parametrize("told_by", ["dlpack", "run", "copy_to_external"])
def test_an_output_is_not_reused_before_its_consumer_is_done(told_by):
    pipe, stream, target = numbered_batches(), Stream(), DeviceArray(np.zeros_like(DATA))
    for _ in range(5):  # allocations would synchronise by themselves
        pipe.run()
    (batch,) = pipe.run(stream if told_by == "run" else None)
    stream.stall()
    if told_by == "copy_to_external":
        batch.copy_to_external(target.address, stream, non_blocking=True)
    else:
        if told_by == "dlpack":
            batch.as_tensor().__dlpack__(stream=stream.handle.value)
        stream.copy(target.address, batch.data_ptr(), DATA.nbytes)
    del batch
    for _ in range(10):
        pipe.run()
    stream.synchronize()
    np.testing.assert_array_equal(target.read(), DATA + 5)


def test_torch_on_a_side_stream():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    pipe = pipeline_of(lambda: fn.external_source(name="x", device="gpu"))
    with torch.cuda.stream(torch.cuda.Stream()):
        data = torch.from_numpy(DATA).cuda()
        torch.cuda._sleep(200_000_000)
        data += 1
        (batch,) = pipe.run(x=data.transpose(1, 2))
        result = torch.from_dlpack(batch.as_tensor())
        assert result.data_ptr() == batch.data_ptr()
        np.testing.assert_array_equal(result.cpu(), DATA.transpose(0, 2, 1) + 1)
