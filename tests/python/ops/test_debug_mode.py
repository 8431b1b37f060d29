"""`debug=True`: nodes have data, and the batches are those of the graph."""

import threading

import numpy as np
import pytest
from PIL import Image

from headrace import Pipeline, fn, math, ops, pipeline_def, types
from headrace.plugin.base_iterator import LastBatchPolicy
from headrace.tensors import TensorListCPU
from helpers import pipeline_of, samples_of, values_of


@pytest.fixture
def folder(tmp_path):
    rng = np.random.default_rng(0)
    for i in range(7):
        (tmp_path / str(i)).mkdir()
        pixels = rng.integers(0, 256, (16 + i, 24, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / str(i) / "a.jpg")
    return tmp_path


def history(pipe, runs):
    """What each run gives; None where an epoch ends."""
    seen = []
    for _ in range(runs):
        try:
            outputs = pipe.run()
            seen.append([(type(o), o.dtype, o.layout()) for o in outputs] + values_of(outputs))
        except StopIteration:
            seen.append(None)
            pipe.reset()
    return seen


def assert_as_graph(graph, runs=4, **options):
    options = {"batch_size": 3, "seed": 5, **options}
    expected = history(pipeline_of(graph, **options), runs)
    assert history(pipeline_of(graph, debug=True, **options), runs) == expected
    return expected


def test_a_training_pipeline(folder, device, backend):
    def graph():
        files, labels = fn.readers.file(file_root=folder, random_shuffle=True, pad_last_batch=True)
        images = fn.decoders.image_random_crop(files, device=backend)
        images = fn.resize(images, size=(6, 8))
        mirror = fn.random.coin_flip()
        images = fn.crop_mirror_normalize(images, mirror=mirror, mean=[1, 2, 3], std=2.0)
        noise = fn.random.uniform(shape=[2], seed=9)
        return images[:, 1:] * 2, labels.gpu() if device == "gpu" else labels, noise, images.cpu()

    seen = assert_as_graph(graph)
    assert seen[0] != seen[1]


def test_lists_of_inputs_share_their_numbers():
    outside = types.Constant(np.arange(48, dtype=np.uint8).reshape(6, 8, 1), layout="HWC")

    def graph():
        one, other = ops.RandomResizedCrop(size=3)([outside, outside + np.uint8(0)])
        return one, other, fn.random.normal(), 5, np.ones(2)

    for *_, one, other, _, _, _ in assert_as_graph(graph):
        assert one == other


def test_conditionals(device):
    def graph():
        x = fn.random.uniform(range=(0, 1), device=device)
        if x > 0.6 and fn.random.coin_flip(dtype=types.BOOL):
            return x, fn.noise.gaussian(x)
        if x > 5:
            y = fn.noise.gaussian(x)
        elif not x > 0.3:
            y = math.sqrt(x)
        else:
            y = 7.0
        return y, fn.noise.gaussian(x)

    assert_as_graph(graph, batch_size=8, enable_conditionals=True)


def test_a_branch_sees_and_replaces_its_own_samples():
    def graph():
        x = fn.external_source([np.arange(5)])
        if x % 2:
            assert x.get().as_array().tolist() == [1, 3]
            x = fn.copy(TensorListCPU(x.get().as_array() * 10))
        return x

    pipe = pipeline_of(graph, batch_size=5, debug=True, enable_conditionals=True)
    assert values_of(pipe.run()) == [[0, 10, 2, 30, 4]]


def test_branches_must_agree():
    def graph():
        x = fn.external_source([np.arange(2)])
        return x if x else x * 0.5

    with pytest.raises(RuntimeError, match="both branches must give the same type"):
        pipeline_of(graph, debug=True, enable_conditionals=True).run()


def test_nodes_have_data_and_take_it_back(device):
    data = [np.arange(6).reshape(2, 3), np.arange(3).reshape(1, 3)]
    kept = []

    @pipeline_def(batch_size=2, num_threads=1, debug=True)
    def graph(step):
        assert Pipeline.current() is pipe
        x = fn.external_source(lambda: data, device=device, layout="HW")
        assert x.shape() == [(2, 3), (1, 3)]
        assert "[3 4 5]" in str(x)
        kept.append(x)
        edited = [sample + step * len(kept) for sample in samples_of(x.get())]
        doubled = x + x.get()
        return fn.copy(edited), doubled, fn.slice(x, start=[np.int32([1])] * 2, axes=[1], end=2)

    pipe = graph(10)
    for run in (1, 2):
        edited, doubled, column = values_of(pipe.run())
        assert edited == [(sample + 10 * run).tolist() for sample in data]
        assert doubled == [(2 * sample).tolist() for sample in data]
        assert column == [[[1], [4]], [[1]]]
    with pytest.raises(RuntimeError, match="lasts until the next run"):
        kept[0].get()
    with pytest.raises(RuntimeError, match="debug=True"):
        fn.random.uniform().get()


def test_sources_with_short_batches_and_epochs(folder):
    def batches():
        yield from (np.arange(3), np.arange(3, 6), np.arange(6, 7))

    def graph():
        _, labels = fn.readers.file(file_root=folder)
        one = fn.external_source(batches, cycle="raise")
        other = fn.external_source(batches, cycle="raise")
        return labels, one, other, fn.random.uniform()

    assert assert_as_graph(graph, runs=9).count(None) == 2


def test_sources_of_samples():
    def sample(info):
        if info.iteration == 2:
            raise StopIteration
        return np.array(info.idx_in_epoch), np.array(info.epoch_idx)

    assert_as_graph(lambda: tuple(fn.external_source(sample, 2, batch=False)), runs=7)


def test_feeding():
    def graph():
        fn.external_source(name="unused")
        scale = fn.external_source(name="scale", repeat_last=True, dtype=types.INT64)
        return fn.external_source(name="x") * scale

    pipe = pipeline_of(graph, debug=True)
    data = np.array([1, 2])
    pipe.feed_input("x", data)
    data[:] = 3, 4
    pipe.feed_input("x", data)
    assert values_of(pipe.run(scale=np.array([1, 10]))) == [[1, 20]]
    assert values_of(pipe.run()) == [[3, 40]]
    with pytest.raises(RuntimeError, match='no data was fed to input "x"'):
        pipe.run()
    with pytest.raises(KeyError, match=r'named "scal"; did you mean `scale`'):
        pipe.run(x=data, scal=data)
    pipe.run()
    with pytest.raises(RuntimeError, match="expected int64 data, got float64"):
        pipe.run(x=data, scale=np.ones(2))


def test_python_functions_run_on_the_callers_thread():
    threads = set()

    def twice(x):
        threads.add(threading.current_thread())
        x *= 2
        return x, x[:1]

    def graph():
        x = fn.random.uniform(shape=2)
        return x, *fn.python_function(x, function=twice, num_outputs=2, output_layouts="W")

    assert_as_graph(graph)
    assert threading.current_thread() in threads


def test_an_iterator_can_drive_it(folder):
    pytorch = pytest.importorskip("headrace.plugin.pytorch")
    pipe = pipeline_of(
        lambda: fn.readers.file(file_root=folder, name="r", pad_last_batch=True)[1],
        batch_size=3,
        debug=True,
    )
    assert pipe.epoch_size("r") == 7
    steps = pytorch.DALIGenericIterator(
        pipe, ["y"], reader_name="r", last_batch_policy=LastBatchPolicy.PARTIAL, auto_reset=True
    )
    for _ in range(2):
        assert [s[0]["y"].flatten().tolist() for s in steps] == [[0, 1, 2], [3, 4, 5], [6]]


def test_what_it_cannot_do_says_so(folder):
    seeds = iter(range(2))
    pipe = pipeline_of(lambda: fn.readers.file(file_root=folder, seed=next(seeds))[1], debug=True)
    pipe.run()
    with pytest.raises(RuntimeError, match="`seed` differs from the first run's"):
        pipe.run()
    for method in (pipe.serialize, pipe.checkpoint, pipe.stats):
        with pytest.raises(RuntimeError, match="needs a graph"):
            method()
    with pytest.raises(RuntimeError, match="needs a graph"):
        pipeline_of(lambda: 1, debug=True, on_error="skip")
    with pytest.raises(RuntimeError, match="`output_ndim` is 2, but it has 0"):
        pipeline_of(lambda: 1, debug=True, output_ndim=2).run()
