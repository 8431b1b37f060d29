"""SimCLR: two independently augmented views of each image.

The data is a folder of JPEG files for each class.
"""

from pathlib import Path
from typing import Any

from command_line import show_a_batch
from nvidia.dali import fn, pipeline_def, types
from stand_in_data import StandIns


def view_of(images: Any, size: int) -> Any:
    images = fn.random_resized_crop(images, size=[size, size], random_area=[0.08, 1.0])
    if fn.random.coin_flip(probability=0.8):
        images = fn.color_twist(
            images,
            brightness=fn.random.uniform(range=[0.2, 1.8]),
            contrast=fn.random.uniform(range=[0.2, 1.8]),
            saturation=fn.random.uniform(range=[0.2, 1.8]),
            hue=fn.random.uniform(range=[-72.0, 72.0]),
        )
    if fn.random.coin_flip(probability=0.2):
        images = fn.hsv(images, saturation=0.0)
    if fn.random.coin_flip(probability=0.5):
        sigma = fn.random.uniform(range=[0.1, 2.0])
        images = fn.gaussian_blur(images, sigma=sigma, window_size=size // 10 | 1)
    return fn.crop_mirror_normalize(
        images,
        mirror=fn.random.coin_flip(),
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        dtype=types.FLOAT,
    )


@pipeline_def(enable_conditionals=True)
def simclr_pipeline(root: Path, device: str, size: int = 224) -> Any:
    jpegs, labels = fn.readers.file(file_root=str(root), random_shuffle=True, name="Reader")
    images = fn.decoders.image(jpegs, device="mixed" if device == "gpu" else "cpu")
    return view_of(images, size), view_of(images, size), labels


if __name__ == "__main__":
    outputs = ["first views", "second views", "labels"]
    show_a_batch(__doc__, simclr_pipeline, StandIns.classification, outputs, 64)
