"""3-D medical segmentation in nnU-Net's manner: patches that favour lesions, then augmentation.

The data is NAME_x.npy (float32 scans) and NAME_y.npy (uint8 labels), both CDHW.
"""

from pathlib import Path
from typing import Any

from command_line import show_a_batch
from nvidia.dali import fn, math, pipeline_def, types
from stand_in_data import StandIns


def read(root: Path, pattern: str, name: str) -> Any:
    files = sorted(str(path) for path in root.glob(pattern))
    volumes = fn.readers.numpy(files=files, shuffle_after_epoch=True, seed=7, name=name)
    return fn.reshape(volumes, layout="CDHW")


def sometimes(probability: float, changed: Any, unchanged: Any) -> Any:
    chosen = fn.random.coin_flip(probability=probability, dtype=types.BOOL)
    return chosen * changed + (chosen ^ True) * unchanged


def cut_patch(scans: Any, labels: Any, size: int) -> Any:
    """Four patches in ten cover an object; the others are anywhere."""
    start, end = fn.segmentation.random_object_bbox(
        labels, format="start_end", foreground_prob=0.4, k_largest=2, cache_objects=True
    )
    anchor = fn.roi_random_crop(labels, roi_start=start, roi_end=end, crop_shape=[1, *[size] * 3])
    corner = fn.cast(anchor[1:], dtype=types.INT32)
    return fn.slice([scans, labels], start=corner, shape=[size] * 3, axis_names="DHW")


def zoom(scans: Any, labels: Any, size: int) -> Any:
    side = size * sometimes(0.15, fn.random.uniform(range=[0.7, 1.0]), 1.0)
    scans, labels = fn.crop([scans, labels], crop_d=side, crop_h=side, crop_w=side)
    scans = fn.resize(scans, size=[size] * 3, interp_type=types.INTERP_CUBIC)
    labels = fn.resize(labels, size=[size] * 3, interp_type=types.INTERP_NN)
    return scans, labels


def vary_intensity(scans: Any) -> Any:
    noise = fn.random.normal(scans, stddev=fn.random.uniform(range=[0.0, 0.33]))
    scans = sometimes(0.15, scans + noise, scans)
    blurred = fn.gaussian_blur(scans, sigma=fn.random.uniform(range=[0.5, 1.5]))
    scans = sometimes(0.15, blurred, scans)
    scans = scans * sometimes(0.15, fn.random.uniform(range=[0.7, 1.3]), 1.0)

    contrast = sometimes(0.15, fn.random.uniform(range=[0.65, 1.5]), 1.0)
    return math.clamp(scans * contrast, fn.reductions.min(scans), fn.reductions.max(scans))


@pipeline_def
def volumes_pipeline(root: Path, device: str, size: int = 128) -> Any:
    scans, labels = read(root, "*_x.npy", "Reader"), read(root, "*_y.npy", "Labels")
    scans, labels = cut_patch(scans, labels, size)
    if device == "gpu":
        scans, labels = scans.gpu(), labels.gpu()
    scans, labels = zoom(scans, labels, size)
    flips = {axis: fn.random.coin_flip() for axis in ("horizontal", "vertical", "depthwise")}
    scans, labels = fn.flip([scans, labels], **flips)
    return vary_intensity(scans), labels


if __name__ == "__main__":
    show_a_batch(__doc__, volumes_pipeline, StandIns.volumes, ["scans", "labels"], 2)
