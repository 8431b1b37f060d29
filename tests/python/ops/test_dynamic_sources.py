"""`experimental.dynamic`: external sources, and the loops of DALI's capture mode."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headrace.experimental.dynamic as ndd
from headrace.tensors import TensorListCPU
from numbered_images import write_numbered_images


def listed(data):
    return np.asarray(data.cpu()).tolist()


def drain(source):
    return [tensor.item() for tensor in itertools.islice(iter(source, None), 5)]


def test_tensors_and_batches(device):
    ramp = np.arange(4).reshape(2, 2)
    items = [ramp, ramp, ndd.batch(ramp), TensorListCPU(ramp), ndd.batch(ramp)]
    source = ndd.ExternalSource(items, device=device, dtype=ndd.uint8)
    results = [source(), source(batch_size=3), source(), source(batch_size=2)]
    assert list(map(type, results)) == [ndd.Tensor, *[ndd.Batch] * 3]
    assert list(map(listed, results)) == [
        x.tolist() for x in (ramp, np.stack([ramp] * 3), ramp, ramp)
    ]
    assert {(each.dtype, each.device.device_type) for each in results} == {(ndd.uint8, device)}
    with pytest.raises(ValueError, match="expected a batch of 3 samples, got 2"):
        source(batch_size=3)


@pytest.mark.parametrize(
    ("cycle", "first", "second"),
    [(None, [1, 2], []), ("raise", [1, 2], [1, 2]), (True, [1, 2, 1, 2, 1], [2, 1, 2, 1, 2])],
)
def test_the_end_of_a_source(cycle, first, second):
    def generator():
        yield from (1, 2)

    for items in ([1, 2], generator):
        source = ndd.ExternalSource(items, cycle=cycle)
        assert (drain(source), drain(source)) == (first, second)


def test_several_outputs():
    image = np.zeros((2, 2, 3), np.uint8)
    items = [(image, 7), (image,), (ndd.batch([image]), 7)]
    source = ndd.ExternalSource(items, 2, layout=["HWC", None], dtype=[None, ndd.int64])
    images, labels = source(batch_size=2)
    assert (images.layout, labels.dtype, listed(labels)) == ("HWC", ndd.int64, [7, 7])
    with pytest.raises(ValueError, match="expected 2 outputs, got 1"):
        source()
    with pytest.raises(TypeError, match="all batches or all tensors"):
        source()
    with pytest.raises(ValueError, match="`layout` has 1 values for 2 outputs"):
        ndd.ExternalSource(items, 2, layout=["HWC"])
    with pytest.raises(ValueError, match="must have no parameters"):
        ndd.ExternalSource(lambda info: info)


def test_a_captured_loop_gives_the_same_batches(tmp_path):
    files = write_numbered_images(tmp_path)

    def epochs(capture):
        reader, rng = ndd.readers.File(files=files, random_shuffle=True, seed=1), ndd.random.RNG(2)
        size = ndd.capture.invariant([4, 4])
        for _ in range(2):
            for encoded, _ in reader.next_epoch(batch_size=8, capture=capture):
                yield listed(
                    ndd.random_resized_crop(ndd.decoders.image(encoded), size=size, rng=rng)
                )

    assert list(epochs(True)) == list(epochs(False))
    with pytest.raises(ValueError, match="`capture` needs a `batch_size`"):
        ndd.readers.File(files=files).next_epoch(capture=True)


def test_a_captured_loop_lends_sources_its_batch_size():
    leader = ndd.ExternalSource([1, 2], cycle="raise")
    other = ndd.ExternalSource(itertools.count().__next__)
    steps = [(listed(batch), listed(other())) for batch in leader.captured(2)]
    assert steps == [([1, 1], [0, 0]), ([2, 2], [1, 1])]
    for _ in leader.captured(3):
        break
    assert isinstance(other(), ndd.Tensor)


def test_an_epoch_that_is_never_started_leaves_the_shards_alone(tmp_path):
    reader = ndd.readers.File(files=write_numbered_images(tmp_path), num_shards=3)
    reader.next_epoch()
    epochs = [[label.item() for _, label in reader.next_epoch()] for _ in range(3)]
    assert epochs == [list(range(6)), list(range(6, 13)), list(range(13, 20))]


def test_loops_run_their_bodies_in_their_contexts_and_may_overlap(tmp_path):
    first, second = ndd.EvalContext(device_id=1), ndd.EvalContext(num_threads=3)
    files = ndd.readers.File(files=write_numbered_images(tmp_path)).next_epoch(20, ctx=first)
    numbers = ndd.ExternalSource([1, 2]).captured(2, ctx=second)

    def now():
        return ndd.EvalContext.current(), ndd.Device("gpu").device_id

    next(files)
    assert now() == (first, 1)
    next(numbers)
    assert now() == (second, 1)
    assert list(files) == []
    assert ndd.EvalContext.current() is second
    with ThreadPoolExecutor(1) as other_thread:
        assert len(other_thread.submit(list, numbers).result()) == 1
    assert ndd.EvalContext.current() is ndd.EvalContext.default()
