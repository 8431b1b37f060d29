"""On the GPU, a batch behaves as PyTorch's own tensors do."""

import ctypes
import gc
import itertools
import os

import pytest

from headrace import Loader, fn, pipeline_def, types
from numbered_images import COUNT, write_numbered_images
from videos import encode

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_numbered_images(tmp_path_factory.mktemp("images"))


@pipeline_def(batch_size=4, num_threads=2, seed=1)
def graph(files, side=64):
    encoded, labels = fn.readers.file(files=files, name="reader")
    images = fn.decoders.image(encoded, device="mixed")
    side = fn.random.uniform(range=side) if isinstance(side, tuple) else side
    return fn.resize(images, resize_x=side, resize_y=side, dtype=types.FLOAT), labels


def from_loader(pipe):
    loader = Loader(pipe)
    return (step for _ in itertools.count() for step in loader)


def from_iterator(pipe):
    from headrace.plugin.pytorch import DALIRaggedIterator

    tags = [DALIRaggedIterator.SPARSE_LIST_TAG, DALIRaggedIterator.DENSE_TAG]
    steps = DALIRaggedIterator(pipe, ["x", "y"], reader_name="reader", output_types=tags)
    return ((step["x"], step["y"]) for _ in itertools.count() for (step,) in steps)


def brightness(images):
    return torch.stack([image.mean() for image in images])


def check(seen):
    for means, labels in seen:
        assert (means.cpu() - 1 - 10 * labels.ravel()).abs().max() < 1.5


@pytest.mark.parametrize("side", [64, (40, 90)])
@pytest.mark.parametrize("steps_of", [from_loader, from_iterator])
def test_record_stream_protects_a_batch(files, steps_of, side):
    stream, seen = torch.cuda.Stream(), []
    for images, labels in itertools.islice(steps_of(graph(files, side)), 40):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(10_000_000)
            seen.append((brightness(images), labels))
        for image in images:
            image.record_stream(stream)
    torch.cuda.synchronize()
    check(seen)


def test_later_batches_are_written_where_pytorch_gets_them(files, monkeypatch):
    from headrace.tensors import _torch

    allocate, sizes = _torch._allocate, []
    monkeypatch.setattr(_torch, "_allocate", lambda *a: sizes.append(a) or allocate(*a))
    steps = from_loader(graph(files))
    check((brightness(images), labels) for images, labels in itertools.islice(steps, 200))
    assert 200 <= len(sizes) < 240  # one to lend for each batch, and a second for each copy


def test_a_batch_can_be_trained_on_after_inference_mode(files):
    steps = from_loader(graph(files))
    with torch.inference_mode():
        for _ in range(COUNT):
            next(steps)
    weight = torch.ones(1, device="cuda", requires_grad=True)
    images, _ = next(steps)
    (images.mul_(2) * weight).sum().backward()
    assert weight.grad.item() == pytest.approx(images.sum().item())


def capturing(captured, mode="global"):
    gc.collect()  # other libraries' garbage would free GPU memory in the middle of the capture
    return torch.cuda.graph(captured, capture_error_mode=mode)


def test_a_graph_can_be_captured_while_a_pipeline_prefetches(files):
    x = torch.ones(8, device="cuda")
    for side in range(200, 1400, 200):
        pipe = graph(files, (side, side + 99), prefetch_queue_depth=4)
        pipe.build()
        captured = torch.cuda.CUDAGraph()
        with capturing(captured):
            y = x + 1
            for _ in range(8):
                pipe.run()
            del pipe
            y += 1
        captured.replay()
        assert y.tolist() == [3] * 8


@pytest.mark.parametrize("mode", ["global", "thread_local"])
def test_a_graph_can_be_captured_while_video_decoders_come_and_go(monkeypatch, mode):
    if not hasattr(ctypes.CDLL("libcuda.so.1"), "cuGreenCtxCreate"):
        pytest.skip("the driver has no green contexts")
    monkeypatch.setenv("HEADRACE_VIDEO_DECODERS", "engines")
    videos = [encode("a.mp4", frames=2, size=size) for size in ("192x144", "320x240", "256x160")]

    @pipeline_def(batch_size=2, num_threads=2, device_id=0)
    def clips():
        return fn.experimental.readers.video(filenames=videos, sequence_length=2, device="gpu")

    x, captured = torch.ones(8, device="cuda"), torch.cuda.CUDAGraph()
    with capturing(captured, mode):
        pipe = clips()
        for _ in range(8):
            pipe.run()
        assert pipe.stats().decoded_on_cpu == 0
        del pipe
        y = x + 1
    captured.replay()
    assert y.tolist() == [2] * 8


def test_a_graph_can_be_captured_while_a_batch_on_its_way_is_dropped():
    @pipeline_def(batch_size=1, num_threads=2, prefetch_queue_depth=1)
    def failing():
        return fn.external_source(name="x").gpu(), fn.reshape(fn.random.uniform(shape=4), shape=3)

    pipe = failing()
    pipe.feed_input("x", torch.zeros(1, 4 << 20, dtype=torch.uint8).numpy())  # is sent at once
    x, captured = torch.ones(8, device="cuda"), torch.cuda.CUDAGraph()
    with capturing(captured):
        with pytest.raises(RuntimeError, match="reshape"):
            pipe.run()
        y = x + 1
    captured.replay()
    assert y.tolist() == [2] * 8


def test_a_model_that_replays_graphs_gets_the_right_batches(files):
    model = torch.compile(lambda x: x.mean(dim=(1, 2, 3)), mode="reduce-overhead")
    steps = itertools.islice(from_loader(graph(files)), 30)
    check([(model(images).clone(), labels) for images, labels in steps])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_survives_a_batch_among_the_garbage(files):
    cycle = [next(from_loader(graph(files)))]
    cycle.append(cycle)
    del cycle
    if (child := os.fork()) == 0:
        gc.collect()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
