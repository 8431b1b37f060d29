"""SSD300 training: crops that suit the boxes, colour jitter, flips, and a target for each anchor.

The data is COCO's: images/ and annotations.json.
"""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from command_line import show_a_batch
from nvidia.dali import fn, pipeline_def, types
from stand_in_data import StandIns


def ssd300_anchors() -> list[float]:
    """Left, top, right and bottom of the 8,732 anchors, in shares of the image's size."""
    grids, strides = [38, 19, 10, 5, 3, 1], [8, 16, 32, 64, 100, 300]
    sides = [21, 45, 99, 153, 207, 261, 315]
    ratios = [[2], [2, 3], [2, 3], [2, 3], [2], [2]]
    anchors = []
    for level, (grid, stride) in enumerate(zip(grids, strides, strict=True)):
        side, larger = sides[level], math.sqrt(sides[level] * sides[level + 1])
        shapes = [(side, side), (larger, larger)]
        for stretch in map(math.sqrt, ratios[level]):
            shapes += [(side * stretch, side / stretch), (side / stretch, side * stretch)]
        for (width, height), row, column in itertools.product(shapes, range(grid), range(grid)):
            x, y = (column + 0.5) * stride, (row + 0.5) * stride
            anchors += [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    return (np.array(anchors) / 300).clip(0, 1).tolist()


@pipeline_def
def detection_pipeline(root: Path, device: str, size: int = 300) -> Any:
    jpegs, boxes, labels = fn.readers.coco(
        file_root=str(root / "images"),
        annotations_file=str(root / "annotations.json"),
        ratio=True,
        ltrb=True,
        skip_empty=True,
        shuffle_after_epoch=True,
        name="Reader",
    )
    crop_start, crop_size, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        bbox_layout="xyXY",
        thresholds=[0, 0.1, 0.3, 0.5, 0.7, 0.9],
        scaling=[0.3, 1.0],
        aspect_ratio=[0.5, 2.0],
        num_attempts=50,
    )
    images = fn.decoders.image_slice(
        jpegs, crop_start, crop_size, device="mixed" if device == "gpu" else "cpu"
    )
    images = fn.resize(images, size=[size, size], min_filter=types.INTERP_TRIANGULAR)
    images = fn.hsv(
        images,
        hue=fn.random.uniform(range=[-18.0, 18.0]),
        saturation=fn.random.uniform(range=[0.5, 1.5]),
    )
    images = fn.brightness_contrast(
        images,
        brightness=fn.random.uniform(range=[0.875, 1.125]),
        contrast=fn.random.uniform(range=[0.5, 1.5]),
    )

    mirror = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(
        images, mirror=mirror, mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]
    )
    boxes = fn.bb_flip(boxes, ltrb=True, horizontal=mirror)
    if device == "gpu":
        boxes, labels = boxes.gpu(), labels.gpu()
    boxes, labels = fn.box_encoder(boxes, labels, anchors=ssd300_anchors(), criteria=0.5)
    return images, boxes, labels


if __name__ == "__main__":
    show_a_batch(__doc__, detection_pipeline, StandIns.detection, ["images", "boxes", "labels"], 32)
