"""reinterpret, dump_image, and the operators that reorder frames or samples."""

import collections

import numpy as np
import pytest
from PIL import Image
from sample_arrays import assert_samples, noise

from headrace import fn, types
from helpers import apply, pipeline_of, run_graph, samples_of, values_of
from numbered_images import write_numbered_images

VIDEOS = [(4, 5, 7, 3), (3, 1, 1, 3), (3, 0, 2, 3)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"dtype": types.FLOAT}, lambda a: a.view(np.float32)),
        ({"dtype": types.UINT8}, lambda a: a.view(np.uint8)),
        ({"dtype": types.INT64, "shape": [-1]}, lambda a: a.ravel().view(np.int64)),
        ({"dtype": types.INT32, "rel_shape": [1, 0.5]}, lambda a: a.view(np.int32)),
        ({"shape": [2, -1]}, lambda a: a.reshape(2, a.size // 2)),
    ],
)
def test_reinterpret(device, arguments, expected):
    batch = noise([(3, 4), (0, 2), (1, 8)], np.int16)
    found = apply(lambda x: fn.reinterpret(x, **arguments), batch, device=device)
    assert_samples(found, map(expected, batch))


def test_reinterpret_realigns(device):
    """In the branch, samples of 8 bytes lie behind one of 3."""

    def graph():
        x = fn.external_source([batch], cycle=True, device=device)
        x = fn.pad(x, shape=[-1], axes=[1])
        if x.shape()[0] == 8:
            x = fn.reinterpret(x, dtype=types.INT64, shape=[1]) + 1
        else:
            x = fn.cast(x[:1, 0], dtype=types.INT64)
        return x

    batch = noise([(3, 1), (8, 1), (8, 1)])
    (found,) = values_of(pipeline_of(graph, batch_size=3, enable_conditionals=True).run())
    assert found == [[batch[0][0, 0]], *[list(a.ravel().view(np.int64) + 1) for a in batch[1:]]]


@pytest.mark.parametrize("frames", [[1], [2, 0, 2]])
def test_element_extract(device, frames):
    batch = noise(VIDEOS, np.int16)
    outputs = run_graph(
        lambda x: fn.flip(fn.element_extract(fn.flip(x, vertical=1), element_map=frames)),
        batch,
        layout="FHWC",
        device=device,
    )
    for output, frame in zip(outputs, frames, strict=True):
        assert output.layout() == "HWC"
        assert_samples(samples_of(output), [video[frame, ::-1] for video in batch])


def test_sequence_rearrange(device):
    batch, orders = noise(VIDEOS), [np.int32([3, 0, 0, 1, 2]), np.int32([]), np.int32([2])]
    found = apply(lambda x, o: fn.sequence_rearrange(x, new_order=o), batch, orders, device=device)
    assert_samples(found, [video[order] for video, order in zip(batch, orders, strict=True)])


def test_permute_batch(device):
    batch, order = noise(VIDEOS), [1, 0, 0]
    outputs = run_graph(
        lambda x, i: [fn.permute_batch(x, indices=given) for given in (i, order)],
        batch,
        list(map(np.int32, order)),
        device=device,
    )
    for output in outputs:
        assert_samples(samples_of(output), [batch[i] for i in order])


def test_positions_count_the_samples_of_a_branch(device):
    def graph():
        x = fn.external_source([list(map(np.int32, range(5)))], cycle=True)
        is_even, x = x % 2 == 0, fn.copy(x, device=device)
        if is_even:
            x = fn.permute_batch(x, indices=[2, 0, 1])
        return x

    outputs = pipeline_of(graph, batch_size=5, enable_conditionals=True).run()
    assert values_of(outputs) == [[4, 1, 0, 3, 2]]


@pytest.mark.parametrize(
    "pick",
    [
        lambda x, positions: fn.permute_batch(x, indices=positions),
        lambda x, positions: fn.multi_paste(x, in_ids=positions, output_size=[1, 1]),
    ],
)
def test_positions_made_outside_a_branch_count_its_samples_too(pick):
    def graph():
        x = fn.external_source([np.uint8([10, 11, 12, 13]).reshape(4, 1, 1, 1)], layout="HWC")
        positions = fn.external_source([np.int32([[0], [2], [1], [0]])])
        if fn.external_source([np.array([False, True, True, True])]):
            x = pick(x, positions)
        return x

    (found,) = pipeline_of(graph, batch_size=4, enable_conditionals=True).run()
    assert found.as_array().ravel().tolist() == [10, 13, 12, 11]


@pytest.mark.filterwarnings("ignore:skipped")
def test_permuted_images_keep_their_labels_when_samples_are_skipped(tmp_path):
    def graph(order):
        encoded, labels = fn.readers.file(files=write_numbered_images(tmp_path, damaged=True))
        return tuple(fn.permute_batch([fn.decoders.image(encoded), labels], indices=order()))

    pipe = pipeline_of(lambda: graph(fn.batch_permutation), batch_size=4, on_error="skip")
    for _ in range(8):
        for image, label in zip(*map(samples_of, pipe.run()), strict=True):
            assert abs(image.mean() - 10 * label[0]) < 2

    def fed():
        return fn.external_source([list(map(np.int32, [3, 2, 1, 0]))], cycle=True)

    for on_error, message in [("skip", "`indices` has"), ("raise", "decoders.image")]:
        pipe = pipeline_of(lambda: graph(fed), batch_size=4, on_error=on_error)
        with pytest.raises(RuntimeError, match=message):
            [pipe.run() for _ in range(8)]


@pytest.mark.parametrize(
    ("repeats", "avoids", "size", "orders"),
    [(False, False, 3, 6), (False, True, 4, 9), (True, False, 2, 4), (True, True, 3, 8)],
)
def test_batch_permutation_draws_each_order_equally_often(repeats, avoids, size, orders):
    def graph():
        return fn.batch_permutation(allow_repetitions=repeats, no_fixed_points=avoids)

    pipe = pipeline_of(graph, batch_size=size, seed=3)
    counts = collections.Counter(tuple(pipe.run()[0].as_array()) for _ in range(100 * orders))
    assert len(counts) == orders
    assert all(60 < count < 140 for count in counts.values())
    for order in counts:
        assert repeats or sorted(order) == list(range(size))
        assert not (avoids and (np.array(order) == np.arange(size)).any())
    assert values_of(pipeline_of(graph, batch_size=1).run()) == [[0]]


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_dump_image(device, layout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = noise([(5, 7, 3), (2, 4, 1)])
    batch = [np.ascontiguousarray(p.transpose(["HWC".index(c) for c in layout])) for p in images]
    found = apply(lambda x: fn.dump_image(x, suffix="a", input_layout=layout), batch, device=device)
    assert_samples(found, batch)
    assert_samples([np.atleast_3d(Image.open(f"{i}-a-0.ppm")) for i in range(2)], images)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.reinterpret(x), "give a new type"),
        (lambda x: fn.reinterpret(x, dtype=types.INT16), "the last axis has 3 bytes"),
        (lambda x: fn.reinterpret(x, dtype=types.INT16, shape=[6]), "3 elements of the new type"),
        (lambda x: fn.element_extract(x, element_map=[0, 2]), "has 2, but there are 2 frames"),
        (lambda x: fn.element_extract(x, element_map=[]), "`element_map` is empty"),
        (lambda x: fn.element_extract(x[0], element_map=0), '"W", and must start with F'),
        (lambda x: fn.sequence_rearrange(x, new_order=[-1]), "has -1, but there are 2 frames"),
        (lambda x: fn.permute_batch(x, indices=[0, 0]), "has 2 values, but 1 samples reach"),
        (lambda x: fn.permute_batch(x, indices=[-1]), "`indices` has -1"),
        (lambda x: fn.dump_image(x), "must be uint8 in HWC or CHW"),
    ],
)
def test_errors(graph, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        run_graph(graph, noise([(2, 3)]), layout="FW")
