"""Summaries of what the random box and mask operators draw.

As a script, under a Python that has DALI, this records DALI's in dali_box_statistics.json.
"""

import importlib
import json
from pathlib import Path

import numpy as np

RECORD = Path(__file__).with_name("dali_box_statistics.json")

BOXES = np.array([[0.1, 0.2, 0.4, 0.6], [0.3, 0.3, 0.95, 0.9], [0.6, 0.1, 0.7, 0.3]], np.float32)
CUBES = np.array([[0.1, 0.2, 0.1, 0.5, 0.6, 0.7], [0.4, 0.3, 0.3, 0.9, 0.9, 0.8]], np.float32)
LABELS = np.array([1, 2, 3], np.int32)
MASK = np.array([[1, 0, 0, 2, 2], [0, 1, 0, 2, 0], [0, 0, 0, 0, 3], [1, 1, 1, 0, 3]], np.int32)

FREE = {"scaling": [0.3, 1.0], "aspect_ratio": [0.5, 2.0]}
ALWAYS = {**FREE, "allow_no_crop": False}
SSD = {**FREE, "thresholds": [0.0, 0.1, 0.3, 0.5, 0.7, 0.9]}
CROP, OBJECT = "random_bbox_crop", "segmentation.random_object_bbox"
PIXEL = "segmentation.random_mask_pixel"

# The operator, its inputs and its arguments.
CASES = {
    "ssd": (CROP, [BOXES], SSD),
    "ssd, 50 attempts": (CROP, [BOXES[:2]], {**SSD, "num_attempts": 50}),
    "any box": (CROP, [BOXES], {**SSD, "all_boxes_above_threshold": False, "num_attempts": 4}),
    "overlap": (CROP, [BOXES], {**ALWAYS, "thresholds": [0.6], "threshold_type": "overlap"}),
    "pruned": (CROP, [BOXES], {**ALWAYS, "bbox_prune_threshold": 0.8}),
    "barely pruned": (CROP, [BOXES], {**ALWAYS, "bbox_prune_threshold": 0.0}),
    "best of five": (CROP, [BOXES], {**ALWAYS, "thresholds": [0.9], "total_num_attempts": 5}),
    "no boxes": (CROP, [BOXES[:0]], SSD),
    "exact aspect": (CROP, [BOXES], {**ALWAYS, "aspect_ratio": [2.0, 2.0]}),
    "pixel aspect": (CROP, [BOXES], {**ALWAYS, "input_shape": [200, 100]}),
    "zoom out": (CROP, [BOXES], {**ALWAYS, "scaling": [0.5, 2.0]}),
    "fixed": (CROP, [BOXES], {"crop_shape": [300, 50], "input_shape": [200, 100]}),
    "volume": (CROP, [CUBES], {**FREE, "thresholds": [0.1]}),
    "square slab": (CROP, [CUBES], {**ALWAYS, "aspect_ratio": [1.0, 1.0, 0.5, 2.0, 0.5, 2.0]}),
    "ssd_random_crop": ("ssd_random_crop", [np.zeros((20, 30, 1), "u1"), BOXES, LABELS], {}),
    "roi": ("roi_random_crop", [], {"roi_start": [5, 5], "roi_end": [8, 20], "crop_shape": [9, 9]}),
    "roi in a mask": (
        "roi_random_crop",
        [MASK],
        {"roi_start": [0, 3], "roi_shape": [4, 1], "crop_shape": [2, 3]},
    ),
    "any pixel": (PIXEL, [MASK], {}),
    "pixel above": (PIXEL, [MASK], {"foreground": 1, "threshold": 1.0}),
    "pixel equal": (PIXEL, [MASK], {"foreground": 1, "value": 1}),
    "object": (OBJECT, [MASK], {"output_class": True, "foreground_prob": 0.7}),
    "any class": (OBJECT, [MASK], {"ignore_class": True, "k_largest": 3, "format": "box"}),
    "weights": (OBJECT, [MASK], {"class_weights": [1.0, 0.0, 3.0], "format": "start_end"}),
    "classes": (OBJECT, [MASK], {"classes": [0, 2, 7], "output_class": True}),
    "large objects": (OBJECT, [MASK], {"threshold": [1, 2], "output_class": True}),
}


def features(name, outputs):
    """A row of numbers that describes one draw."""
    if CASES[name][0] == CROP:
        anchor, shape, boxes = outputs
        return [*anchor, *shape, shape.min() == 1, len(boxes), boxes.sum()]
    if name == "ssd_random_crop":
        return [*outputs[0].shape, outputs[2].sum()]
    return np.hstack(outputs)


def draw(dali, name, count):
    """The features of `count` draws."""
    path, inputs, arguments = CASES[name]
    operator = dali.fn
    for part in path.split("."):
        operator = getattr(operator, part)
    pipe = dali.Pipeline(count, 1, None, seed=1, prefetch_queue_depth=1)
    with pipe:
        outputs = operator(*(dali.types.Constant(x, device="cpu") for x in inputs), **arguments)
        pipe.set_outputs(*(outputs if isinstance(outputs, (list, tuple)) else [outputs]))
    samples = zip(*([np.array(sample) for sample in batch] for batch in pipe.run()), strict=True)
    return np.array([features(name, sample) for sample in samples], np.float64)


def record():
    dali = importlib.import_module("nvidia.dali")
    lines = []
    for name in CASES:
        rows = draw(dali, name, 20_000)
        summary = {"mean": rows.mean(0).round(4).tolist(), "std": rows.std(0).round(4).tolist()}
        lines.append(f"{json.dumps(name)}: {json.dumps(summary)}")
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
