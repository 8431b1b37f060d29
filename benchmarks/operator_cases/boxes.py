from functools import partial
from itertools import product
from typing import Any

import numpy as np
from nvidia.dali import fn

from . import IMAGE, Case, Data


def random_boxes(shape: tuple[int, ...]) -> Any:
    return np.sort(np.random.default_rng(1).random((shape[0], 2, 2)), axis=1).reshape(shape)


def organs(shape: tuple[int, ...]) -> Any:
    """One large ball, and a few small ones of another class."""
    rng, mask = np.random.default_rng(1), np.zeros(shape)
    axes = np.ogrid[tuple(slice(0, 1, extent * 1j) for extent in shape)]
    for label, radius in [(1, 0.25), (2, 0.08), (2, 0.05), (2, 0.03)]:
        mask[sum((axis - rng.uniform(0.2, 0.8)) ** 2 for axis in axes) < radius**2] = label
    return mask


def anchors() -> list[float]:
    """8,732 of them, in grids like those of SSD300."""
    levels = [(38, 0.1, 4), (19, 0.2, 6), (10, 0.37, 6), (5, 0.54, 6), (3, 0.71, 4), (1, 0.88, 4)]
    return [
        (cell + 0.5) / cells + sign * size * stretch / 2
        for cells, size, shapes in levels
        for ratio in (1, 1.1, 1.4, 0.7, 1.7, 0.6)[:shapes]
        for y, x in product(range(cells), repeat=2)
        for sign in (-1, 1)
        for cell, stretch in ((x, ratio), (y, 1 / ratio))
    ]


def select_masks(vertices: Any) -> Any:
    polygons = np.array([[i, 30 * i, 30 * i + 30] for i in range(10)], np.int32)
    return fn.segmentation.select_masks(np.array([1, 4, 5, 8], np.int32), polygons, vertices)


# An image of COCO has seven boxes on average.
BOXES = Data((7, 4), (7, 4), np.float32, make=random_boxes)
MANY_BOXES = Data((7, 4), (400_000, 4), np.float32, make=random_boxes)
LABELS = Data((7,), (7,), np.int32)
POINTS = Data((300, 2), (800_000, 2), np.float32)
MASK = Data((128, 128, 128), (), np.uint8, make=organs)
CPU = ("cpu",)

SSD_CROP = {
    "thresholds": [0, 0.1, 0.3, 0.5, 0.7, 0.9],
    "scaling": [0.3, 1.0],
    "aspect_ratio": [0.5, 2.0],
    "num_attempts": 50,
}
WINDOW = {"roi_start": [10, 20, 30], "roi_end": [50, 60, 70], "crop_shape": [64, 64, 64]}
rare = partial(Case, is_common=False)

CASES = [
    Case("bb_flip", partial(fn.bb_flip, ltrb=True), (MANY_BOXES,)),
    Case("bbox_paste", partial(fn.bbox_paste, ratio=2.0), (BOXES,), CPU),
    Case("box_encoder", partial(fn.box_encoder, anchors=anchors()), (BOXES, LABELS)),
    Case("random_bbox_crop", partial(fn.random_bbox_crop, **SSD_CROP), (BOXES, LABELS), CPU),
    Case("roi_random_crop", partial(fn.roi_random_crop, **WINDOW), (MASK,), CPU),
    Case("random_object_bbox", fn.segmentation.random_object_bbox, (MASK,), CPU),
    rare("coord_flip", fn.coord_flip, (POINTS,)),
    rare("bbox_rotate", partial(fn.bbox_rotate, angle=20.0, input_shape=[375, 500]), (BOXES,), CPU),
    rare("ssd_random_crop", fn.ssd_random_crop, (IMAGE, BOXES, LABELS), CPU),
    rare(
        "random_mask_pixel",
        partial(fn.segmentation.random_mask_pixel, foreground=1, value=2),
        (MASK,),
        CPU,
    ),
    rare("select_masks", select_masks, (POINTS,), CPU),
]
