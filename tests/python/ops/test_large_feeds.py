"""Batches that are large enough to be copied by several threads, and perhaps sent at once."""

import io

import numpy as np
import pytest
from PIL import Image

from headrace import fn
from helpers import pipeline_of, samples_of

SIZE = 5


def ragged_batch(seed):
    """About 2 MB, with an empty sample and one of several pieces."""
    rng = np.random.default_rng(seed)
    lengths = rng.permutation([0, 1, 70_001, *rng.integers(150_000, 300_000, SIZE - 3)])
    return [rng.integers(0, 1 << 30, length, np.int32) for length in lengths]


def assert_batch(output, expected):
    for sample, reference in zip(samples_of(output), expected, strict=True):
        np.testing.assert_array_equal(sample, reference)


def placed(how, **options):
    node = fn.external_source(device="gpu" if how == "fed to the GPU" else "cpu", **options)
    return node.gpu() if how == "uploaded" else node


@pytest.fixture(
    params=[
        "on the host",
        pytest.param("uploaded", marks=pytest.mark.gpu),
        pytest.param("fed to the GPU", marks=pytest.mark.gpu),
    ]
)
def how(request):
    return request.param


def test_a_source_is_called_only_by_the_depth_ahead_and_may_reuse_its_arrays(how):
    given = []

    def source():
        given.append(ragged_batch(len(given)))
        return given[-1]

    pipe = pipeline_of(lambda: placed(how, source=source), batch_size=SIZE, prefetch_queue_depth=3)
    outputs = []
    for step in range(15):
        outputs += pipe.run()
        assert len(given) == step + 3
        for array in given[-1] + given[-2] + given[-3]:
            array[:] = -1
    for step, output in enumerate(outputs):
        assert_batch(output, ragged_batch(step))


def test_batches_fed_far_ahead_keep_their_order_and_their_traces(how):
    def graph():
        return placed(how, name="a"), placed(how, name="b")

    pipe, count = pipeline_of(graph, batch_size=SIZE), 16
    for step in range(count):
        batch = ragged_batch(step)
        for name in "ab":
            pipe.feed_input(name, batch)
            for array in batch:
                array += 1
    for step in range(count - 1):
        a, b = pipe.run()
        assert_batch(a, ragged_batch(step))
        assert_batch(b, [array + 1 for array in ragged_batch(step)])
        assert pipe.traces()["a"]["depleted"] == "false"
    assert_batch(pipe.run()[0], ragged_batch(count - 1))
    assert pipe.traces()["a"]["depleted"] == "true"


def test_a_repeated_batch_outlives_its_first_iteration(how):
    pipe = pipeline_of(lambda: placed(how, name="a", repeat_last=True), batch_size=SIZE)
    pipe.feed_input("a", ragged_batch(0))
    for _ in range(8):
        assert_batch(pipe.run()[0], ragged_batch(0))


def test_a_refused_batch_leaves_the_other_inputs_as_they_were(how):
    def graph():
        return placed(how, name="a"), fn.external_source(name="b", ndim=1)

    pipe = pipeline_of(graph, batch_size=SIZE)
    with pytest.raises(Exception, match="expected samples of 1 axes"):
        pipe.run(a=ragged_batch(0), b=np.zeros(SIZE))
    assert_batch(pipe.run(a=ragged_batch(1), b=np.zeros((SIZE, 1)))[0], ragged_batch(1))


@pytest.mark.filterwarnings("ignore:skipped")
def test_fed_files_decode_as_in_pillow_and_a_damaged_one_is_skipped(backend):
    def encoded(seed, kind):
        file = io.BytesIO()
        pixels = np.random.default_rng(seed).integers(0, 256, (24, 40, 3), np.uint8)
        Image.fromarray(pixels).save(file, kind, quality=95, progressive=seed == 4)
        return file.getvalue()

    files = [
        encoded(i, kind) for i, kind in enumerate(["JPEG", "JPEG", "BMP", "JPEG", "JPEG", "PNG"])
    ]
    expected = [np.array(Image.open(io.BytesIO(files[i]))) for i in (0, 2, 2, 3, 4, 5)]
    files[1] = files[1][:-300] + b"\xff\xd9"  # on the GPU, only decoding shows that
    files[2] += bytes(1 << 20)

    def graph():
        data = fn.external_source(lambda: files)
        return fn.decoders.image(data, device=backend), fn.reshape(data, shape=[-1])

    pipe = pipeline_of(graph, batch_size=len(files), on_error="skip")
    for images, contents in [pipe.run() for _ in range(4)]:
        assert_batch(images, expected)
        assert np.asarray(contents.at(3)).tobytes() == files[3]


@pytest.mark.gpu
@pytest.mark.parametrize("origin", ["fed", "read"])
@pytest.mark.parametrize("kind", ["PNG", "progressive"])
def test_files_that_the_decoder_rewrites_are_not_sent_whole_too(tmp_path, kind, origin):
    path = tmp_path / ("a.png" if kind == "PNG" else "a.jpg")
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(pixels).save(path, progressive=True)
    path.write_bytes(file := path.read_bytes() + bytes(1 << 22))

    def graph():
        if origin == "fed":
            return fn.decoders.image(fn.external_source(lambda: [file] * SIZE), device="mixed")
        return fn.decoders.image(fn.readers.file(files=[str(path)])[0], device="mixed")

    pipe = pipeline_of(graph, batch_size=SIZE)
    for _ in range(6):
        assert_batch(pipe.run()[0], [np.array(Image.open(path))] * SIZE)
    assert pipe.stats().gpu_bytes < SIZE * len(file)
