"""`experimental.dynamic`: the threads and the streams that calls use."""

import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import headrace.experimental.dynamic as ndd
from headrace._base.cores import available_cores
from headrace._eager import cache
from headrace._eager.dynamic.context import current_stream as stream_for


@pytest.fixture(autouse=True)
def defaults():
    yield
    ndd.set_num_threads(None)
    ndd.set_default_stream(None)
    ndd.set_current_stream(None)


def current_stream():
    return stream_for(None)


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_the_number_of_threads(monkeypatch):
    monkeypatch.delenv("DALI_NUM_THREADS", raising=False)
    follower, fixed = ndd.EvalContext(), ndd.EvalContext(thread_pool=ndd.ThreadPool(2))
    ndd.set_num_threads(None)
    assert follower.num_threads == available_cores()
    monkeypatch.setenv("DALI_NUM_THREADS", "5")
    ndd.set_num_threads(None)
    assert ndd.get_num_threads() == 5
    ndd.set_num_threads(37)
    assert on_another_thread(lambda: ndd.EvalContext.current().num_threads) == 37
    assert (follower.thread_pool.num_threads, fixed.num_threads) == (37, 2)

    cache.pipelines.clear()  # so that no other pool ends meanwhile
    before = len(os.listdir("/proc/self/task"))
    assert ndd.ones(shape=[1]).item() == 1
    assert len(os.listdir("/proc/self/task")) >= before + 30
    cache.pipelines.clear()


def test_bad_numbers_of_threads(monkeypatch):
    for count in (0, 10**8):
        with pytest.raises(ValueError, match="`n`"):
            ndd.set_num_threads(count)
    with pytest.raises(ValueError, match="not both"):
        ndd.EvalContext(num_threads=1, thread_pool=ndd.ThreadPool())
    monkeypatch.setenv("DALI_NUM_THREADS", "many")
    ndd.set_num_threads(None)
    with pytest.raises(ValueError, match=r"DALI_NUM_THREADS .* 'many'"):
        ndd.ones(shape=[1])


def test_other_libraries_streams_are_wrapped():
    like_torch = SimpleNamespace(cuda_stream=4096, device=SimpleNamespace(index=1))
    wrapped = ndd.stream(stream=like_torch)
    assert (wrapped.handle, wrapped.device_id, wrapped.__cuda_stream__()) == (4096, 1, (0, 4096))
    assert wrapped == like_torch and wrapped.device is like_torch.device
    assert wrapped == ndd.stream(stream=4096, device_id=1) != ndd.stream(stream=4096, device_id=0)
    assert wrapped != "a stream" and ndd.stream(stream=wrapped) is wrapped
    assert ndd.stream(stream=None) is None
    with pytest.raises(ValueError, match="the stream is on GPU 1"):
        ndd.stream(stream=like_torch, device_id=0)
    with pytest.raises(TypeError, match="expected a CUDA stream"):
        ndd.stream(stream="a stream")


def test_which_stream_calls_use():
    assert (ndd.get_default_stream(), current_stream()) == (None, 0)
    ndd.set_default_stream(64)
    ndd.set_default_stream(96, device_id=1)
    ndd.set_current_stream(128)
    assert ndd.get_current_stream() == ndd.EvalContext().cuda_stream == current_stream() == 128
    assert on_another_thread(current_stream) == ndd.get_default_stream() == 64
    with ndd.EvalContext(cuda_stream=256):
        assert (current_stream(), ndd.get_current_stream()) == (256, 128)
    assert (stream_for(1), stream_for(2)) == (96, 0)
    with ndd.Device("gpu:1"):
        assert current_stream() == 96
        ndd.set_default_stream(None)
        assert current_stream() == 0
    made_before = ndd.EvalContext()
    ndd.set_current_stream(None)
    assert (current_stream(), made_before.cuda_stream) == (64, 128)


def test_a_script_for_the_gpu_runs_on_the_cpu(monkeypatch):
    monkeypatch.setenv("HEADRACE_DEVICE", "cpu")
    with ndd.EvalContext(cuda_stream=ndd.stream()) as context:
        assert np.asarray(ndd.tensor([1, 2], device="gpu") * 2).tolist() == [2, 4]
    context.cuda_stream.synchronize()


@pytest.mark.gpu
def test_a_new_stream():
    assert ndd.get_current_stream() is ndd.EvalContext.current().cuda_stream == 0
    stream = ndd.stream()
    with ndd.EvalContext(cuda_stream=stream) as context:
        result = ndd.tensor([1, 2], device="gpu") * 2
    context.cuda_stream.synchronize()
    handle = stream.handle
    del stream, context  # the result may outlive it
    assert np.asarray(result.cpu()).tolist() == [2, 4]
    assert ndd.stream().handle == handle
