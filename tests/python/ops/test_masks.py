"""Picking pixels, objects, windows and polygons from masks."""

from collections import Counter

import numpy as np
import pytest
from scipy import ndimage, stats

from headrace import fn
from helpers import apply, run_graph, values_of

segmentation = fn.segmentation
MASK = np.array([[1, 0, 0, 2], [0, 1, 0, 2], [0, 0, 0, 0], [1, 1, 1, 0]], np.int32)


def objects_of(mask):
    return {
        (*(part.start for part in bounds), *(part.stop for part in bounds), label)
        for label in set(mask.ravel().tolist()) - {0}
        for bounds in ndimage.find_objects(ndimage.label(mask == label)[0])
    }


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "i2", "u4", "i8"])
@pytest.mark.parametrize(
    ("shape", "zoom"),
    [((9,), 40), ((5, 4), 1), ((3, 4), 45), ((3, 3, 3), 2), ((1, 4, 1, 5, 1), 1), ((2,) * 4, 1)],
)
def test_random_object_bbox_finds_scipys_objects(shape, zoom, dtype):
    rng = np.random.default_rng([*shape, ord(dtype[-1])])
    mask = rng.choice([0, 1, 1, -2 if "i" in dtype else 2], shape).astype(dtype)
    mask = np.kron(mask, np.ones([zoom] * len(shape), dtype))
    boxes, labels = values_of(
        run_graph(
            lambda x: segmentation.random_object_bbox(x, format="box", output_class=True),
            [mask] * 200,
        )
    )
    assert {(*box, label) for box, label in zip(boxes, labels, strict=True)} == objects_of(mask)


def test_the_largest_object_of_a_maze():
    masks = list(np.random.default_rng(0).random((20, 12, 13, 14)) < 0.3)
    found = apply(lambda x: segmentation.random_object_bbox(x, format="box", k_largest=1), masks)
    for mask, box in zip(masks, found, strict=True):
        volumes = {o[:6]: np.subtract(o[3:6], o[:3]).prod() for o in objects_of(mask)}
        assert volumes[tuple(box)] == max(volumes.values())


def test_without_an_object_the_bounds_are_the_masks():
    masks = [np.zeros((2, 3), np.uint8), np.zeros((0, 3), np.uint8), np.ones((1, 1), np.uint8)]
    outputs = run_graph(
        lambda x: segmentation.random_object_bbox(x, threshold=2, output_class=True), masks
    )
    assert values_of(outputs) == [[[0, 0]] * 3, [[2, 3], [0, 3], [1, 1]], [0] * 3]


def test_a_label_for_each_pixel_ends_when_all_are_too_small():
    mask = np.arange(400 * 400, dtype=np.int32).reshape(400, 400)
    options = {"threshold": [2, 2], "format": "box"}
    (box,) = apply(lambda x: segmentation.random_object_bbox(x, **options), [mask])
    assert box.tolist() == [0, 0, 400, 400]


def test_a_background_that_the_type_cannot_hold_matches_nothing():
    boxes = apply(
        lambda x: segmentation.random_object_bbox(x, background=256, format="box"),
        [np.uint8([0, 1])] * 30,
    )
    assert {tuple(box) for box in boxes} == {(0, 1), (1, 2)}


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("options", [{}, {"value": 1}, {"threshold": 0.99}])
def test_random_mask_pixel_is_uniform_over_a_sparse_foreground(dtype, options):
    mask = np.zeros((25, 41), dtype)
    places = [(0, 0), (5, 34), (5, 35), (12, 7), (24, 40)]
    mask[tuple(zip(*places, strict=True))] = 1
    picked = apply(
        lambda x: segmentation.random_mask_pixel(x, foreground=1, **options), [mask] * 300
    )
    counts = Counter(map(tuple, picked))
    assert sorted(counts) == places
    assert stats.chisquare(list(counts.values())).pvalue > 1e-4


@pytest.mark.parametrize("options", [{"value": 257}, {"threshold": 255}, {"threshold": np.nan}])
def test_without_foreground_any_pixel_may_be_picked(options):
    picked = apply(
        lambda x: segmentation.random_mask_pixel(x, foreground=1, **options),
        [np.uint8([0, 1, 255])] * 50,
    )
    assert {pixel.item() for pixel in picked} == {0, 1, 2}


def test_roi_random_crop_takes_every_start_that_covers_the_most(device):
    options = {"roi_start": [1, 5, 9], "roi_shape": [2, 8, 0], "crop_shape": [4, 6, 2]}
    starts = apply(
        lambda x: fn.roi_random_crop(x, device="cpu", **options),
        [np.zeros((20, 13, 10), np.uint8)] * 100,
        device=device,
    )
    assert [set(axis) for axis in np.transpose(starts)] == [{0, 1}, {5, 6, 7}, {7, 8}]


POLYGONS = np.int32([[0, 0, 2], [1, 2, 5], [0, 5, 6]])
VERTICES = np.arange(6, dtype=np.uint8)[:, None]


def select(ids, polygons=POLYGONS, **options):
    return segmentation.select_masks(np.int32(ids), polygons, VERTICES, **options)


def test_select_masks_gathers_polygons_that_are_apart():
    polygons, vertices = values_of(run_graph(lambda: select([1, 0], reindex_masks=True)))
    assert polygons[0] == [[0, 0, 3], [1, 3, 5], [1, 5, 6]]
    assert vertices[0] == [[2], [3], [4], [0], [1], [5]]


def crop_around(mask, start, end, shape):
    return fn.roi_random_crop(mask, roi_start=start, roi_end=end, crop_shape=shape)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: segmentation.random_object_bbox(x * 0.5), "must hold integers"),
        (lambda x: segmentation.random_object_bbox(x, k_largest=0), "`k_largest` must be positive"),
        (lambda x: segmentation.random_object_bbox(x, class_weights=[np.nan]), "must be finite"),
        (lambda x: segmentation.random_object_bbox(x, threshold=[1] * 3), "has 3 extents"),
        (
            lambda x: segmentation.random_object_bbox(x, classes=[1], background=1),
            "`classes` has 1, which is the `background`",
        ),
        (lambda x: segmentation.random_mask_pixel(x[:0]), "shape 0x4, and so no pixel"),
        (lambda x: crop_around(x, [0, 0], [1, 1], [5, 1]), "a window of 5 along axis 0"),
        (lambda x: crop_around(x, [0, 0], [1, 5], [1, 1]), "from 0 to 5 along axis 1, outside"),
        (
            lambda x: crop_around(x, [0] * 3, [1] * 3, [1] * 3),
            "has 3 axes, but the input's shape is 4x4",
        ),
        (lambda _: select([2]), "no polygon belongs to that mask"),
        (lambda _: select([1, 1]), "has 1 more than once"),
        (lambda _: select([0], POLYGONS * 2), "from vertex 10 to 12, but there are 6"),
    ],
)
def test_errors(graph, message):
    with pytest.raises(RuntimeError, match=message):
        run_graph(graph, [MASK])
