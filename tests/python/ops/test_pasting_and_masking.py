"""erase, paste, multi_paste, grid_mask and one_hot."""

import numpy as np
import pytest
from sample_arrays import assert_samples, noise

from headrace import fn, types
from helpers import apply, run_graph

IMAGES = [(23, 41, 3), (1, 1, 3), (0, 5, 3), (40, 7, 3)]


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.int64])
@pytest.mark.parametrize("layout", ["HWC", "CHW"])
@pytest.mark.parametrize("count", [0, 1, 12])
def test_erase_random_boxes(device, dtype, layout, count):
    rng = np.random.default_rng(count)
    batch = noise(IMAGES, dtype)
    starts, sizes = rng.integers(-5, 30, (2, len(batch), count, 2)).astype(np.float32)
    expected = [sample.copy() for sample in batch]
    for image, *boxes in zip(expected, starts.astype(int), sizes.astype(int), strict=True):
        for (y, x), (h, w) in zip(*boxes, strict=True):
            image[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)] = [200, 0, 222]
    order = ["HWC".index(letter) for letter in layout]
    found = apply(
        lambda x, a, s: fn.erase(x, anchor=a, shape=s, fill_value=[200, 0, 222]),
        [np.ascontiguousarray(sample.transpose(order)) for sample in batch],
        list(starts),
        list(sizes),
        layout=layout,
        device=device,
    )
    assert_samples(found, [image.transpose(order) for image in expected])


def test_erase_a_centred_fraction_of_a_volume(device):
    (volume,) = noise([(2, 4, 8, 10, 2)], np.float32)
    arguments = {"anchor": [0.5, 0.5], "shape": [0.4, 0.5], "axis_names": "WD", "normalized": True}
    found = apply(
        lambda x: fn.erase(x, centered_anchor=True, fill_value=-1.5, **arguments),
        [volume],
        layout="FDHWC",
        device=device,
    )
    volume[:, 1:3, :, 3:7] = -1.5
    assert_samples(found, [volume])


@pytest.mark.parametrize("fill", [[7], [123, 117, 104]])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_paste(device, fill, dtype):
    batch, expected = noise(IMAGES, dtype), []
    for image in batch:
        (h, w), canvas = image.shape[:2], [max(int(2.5 * n), 6) for n in image.shape[:2]]
        expected.append(np.full([*canvas, 3], fill, dtype))
        expected[-1][-h or canvas[0] :, (canvas[1] - w) // 4 :][:, :w] = image
    arguments = {"ratio": 2.5, "paste_x": 0.25, "paste_y": 1.0, "min_canvas_size": 6}
    found = apply(lambda x: fn.paste(x, fill_value=fill, **arguments), batch, device=device)
    assert_samples(found, expected)


@pytest.mark.parametrize("dtype", [None, types.FLOAT])
def test_multi_paste_random_regions(device, dtype):
    rng, count = np.random.default_rng(1), 6
    batch = noise([(30, 33, 3), (28, 45, 3), (50, 29, 3)])
    ids = rng.integers(0, 3, (3, count), np.int32)
    origins, sizes, starts = rng.integers(0, 15, (3, 3, count, 2), np.int32)
    expected = np.zeros((3, 29, 31, 3), np.uint8 if dtype is None else np.float32)
    for i, k in np.ndindex(3, count):
        (y, x), (h, w), (top, left) = origins[i, k], sizes[i, k], starts[i, k]
        expected[i, top : top + h, left : left + w] = batch[ids[i, k]][y : y + h, x : x + w]

    def graph(x, *nodes):
        names = dict(zip(["in_ids", "in_anchors", "shapes", "out_anchors"], nodes, strict=True))
        return fn.multi_paste(x, output_size=[29, 31], dtype=dtype, **names)

    found = apply(graph, batch, *map(list, [ids, origins, sizes, starts]), device=device)
    assert_samples(found, expected)


def test_multi_paste_moves_a_region_from_frame_to_frame(device):
    (back,), (front,) = noise([(3, 6, 8, 1)]), noise([(3, 2, 2, 1)], seed=1)
    anchors = np.int32([[[0, 0], [f, 2 * f]] for f in range(3)])
    found = apply(
        lambda x, y, a: fn.multi_paste(x, y, out_anchors=fn.per_frame(a), output_size=[6, 8]),
        [back],
        [front],
        [anchors],
        layout="FHWC",
        device=device,
    )
    for f in range(3):
        back[f, f : f + 2, 2 * f : 2 * f + 2] = front[f]
    assert_samples(found, [back])


@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 1), (np.uint8, 3), (np.float32, 5)])
@pytest.mark.parametrize("angle", [0, 0.6, -2])
def test_grid_mask(device, dtype, channels, angle):
    batch = noise([(h, w, channels) for h, w in [(19, 150), (1, 1), (0, 3), (33, 2)]], dtype)
    arguments = {"tile": 11, "ratio": 0.6, "angle": angle, "shift_x": 2.3, "shift_y": -4.1}
    found = apply(lambda x: fn.grid_mask(x, **arguments), batch, device=device)
    for image, result in zip(batch, found, strict=True):
        y, x = np.indices(image.shape[:2])
        turned = (x + 1j * y) * np.exp(1j * angle) - (2.3 - 4.1j)
        phases = np.stack([turned.real, turned.imag]) / 11 % 1
        clear = (abs(phases[..., None] - [0, 0.6, 1]) > 1e-4).all(axis=(0, -1))
        expected = np.where((phases < 0.6).all(0)[..., None], 0, image)
        np.testing.assert_array_equal(result[clear], expected[clear])

    planes = [np.ascontiguousarray(image.transpose(2, 0, 1)) for image in batch]
    planar = apply(lambda x: fn.grid_mask(x, **arguments), planes, layout="CHW", device=device)
    assert_samples(planar, [result.transpose(2, 0, 1) for result in found])


@pytest.mark.parametrize("tile", [6, 14, 100])
def test_an_upright_grid_has_exact_squares(device, tile):
    (image,) = noise([(8, 4000)])
    (found,) = apply(lambda x: fn.grid_mask(x, tile=tile, shift_x=3), [image], device=device)
    y, x = np.indices(image.shape)
    np.testing.assert_array_equal(found == 0, ((x - 3) % tile < tile / 2) & (y % tile < tile / 2))


@pytest.mark.parametrize(
    ("source", "dtype", "target"),
    [
        (np.uint8, types.FLOAT, np.float32),
        (np.int32, types.UINT8, np.uint8),
        (np.int8, types.FLOAT16, np.float16),
        (np.int64, types.INT64, np.int64),
        (np.float32, types.UINT8, np.uint8),
    ],
)
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("classes", [1, 3, 21])
def test_one_hot(device, source, dtype, target, axis, classes):
    rng = np.random.default_rng(2)
    shapes = [(9, 37), (1, 1), (0, 4), (2, 300)]
    batch = [rng.integers(-1, classes + 1, shape).astype(source) for shape in shapes]
    arguments = {"num_classes": classes, "axis": axis, "on_value": 9, "off_value": 2}
    found = apply(lambda x: fn.one_hot(x, dtype=dtype, **arguments), batch, device=device)
    marks = [np.moveaxis(sample[..., None] == np.arange(classes), -1, axis) for sample in batch]
    assert_samples(found, [np.where(mark, 9, 2).astype(target) for mark in marks])


def test_one_hot_of_single_labels_has_one_axis(device):
    def graph(x):
        return fn.one_hot(x, num_classes=3)

    labels = [np.int32([2]), np.int32([0])]
    assert_samples(apply(graph, labels, device=device), np.float32([[0, 0, 1], [1, 0, 0]]))
    ragged = apply(graph, [labels[0], np.int32([0, 1])], device=device)
    assert [sample.shape for sample in ragged] == [(1, 3), (2, 3)]
    strays = apply(graph, [np.float32([np.nan, 1e20, -1, np.inf])], device=device)
    assert not strays[0].any()


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (
            lambda x: fn.erase(x, anchor=[1], shape=[1, 1]),
            "`anchor` has 1 values, but `shape` has 2",
        ),
        (lambda x: fn.erase(x, shape=[1, 1, 1]), "no whole number of boxes with 2 axes"),
        (lambda x: fn.erase(x, shape=[1, np.nan]), "give no box"),
        (lambda x: fn.erase(x, fill_value=[1, 2]), "`fill_value` has 2 values for 3 channels"),
        (lambda x: fn.erase(x, normalized=True, normalized_shape=True), "`normalized` excludes"),
        (lambda x: fn.paste(x, ratio=0.5, fill_value=0), "`ratio` is 0.5"),
        (lambda x: fn.paste(x, ratio=1e30, fill_value=0), "the canvas's size"),
        (lambda x: fn.paste(x, ratio=2, fill_value=0, paste_x=np.nan), "`paste_x` is nan"),
        (lambda x: fn.paste(x, ratio=2, fill_value=[1, 2, 3], n_channels=4), "`n_channels` is 4"),
        (lambda x: fn.multi_paste(x, out_anchors=[1, 0]), r"at \(1, 0\), does not fit the canvas"),
        (lambda x: fn.multi_paste(x, shapes=[5, 1]), "does not fit its source of 4x5"),
        (lambda x: fn.multi_paste(x, x, shapes_rel=[1, 1]), "two for each of 2 regions"),
        (lambda x: fn.multi_paste(x, x[:2]), "without `output_size` in size too"),
        (lambda x: fn.multi_paste(x, in_ids=[1]), "`in_ids` has 1, but 1 samples reach"),
        (lambda x: fn.grid_mask(x, tile=0), "`tile` is 0"),
        (lambda x: fn.grid_mask(x, angle=np.inf), "`angle` is inf"),
        (lambda x: fn.one_hot(x, num_classes=-1), "`num_classes` is negative"),
        (lambda x: fn.one_hot(x, num_classes=2, axis=4), "out of range for 4 axes"),
    ],
)
def test_errors(graph, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        run_graph(graph, noise([(4, 5, 3)]), layout="HWC")
