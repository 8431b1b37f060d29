"""Semantic segmentation: an image and its mask get the same random scale, crop and flip.

The data is images/NAME.jpg and masks/NAME.png, whose grey levels are classes.
"""

from pathlib import Path
from typing import Any

from command_line import show_a_batch
from nvidia.dali import fn, pipeline_def, types
from stand_in_data import StandIns

IGNORED = 255  # the class of padding


@pipeline_def
def segmentation_pipeline(root: Path, device: str, size: int = 512) -> Any:
    names = sorted(path.stem for path in (root / "images").glob("*.jpg"))

    # One seed shuffles both lists alike.
    order = {"file_root": str(root), "random_shuffle": True, "seed": 7}
    jpegs, _ = fn.readers.file(files=[f"images/{n}.jpg" for n in names], name="Reader", **order)
    pngs, _ = fn.readers.file(files=[f"masks/{n}.png" for n in names], **order)
    decoder = "mixed" if device == "gpu" else "cpu"
    images = fn.decoders.image(jpegs, device=decoder)
    masks = fn.decoders.image(pngs, device=decoder, output_type=types.GRAY)

    side = fn.random.uniform(range=[0.5 * size, 2.0 * size])
    images = fn.resize(images, resize_shorter=side)
    masks = fn.resize(masks, resize_shorter=side, interp_type=types.INTERP_NN, antialias=False)

    images = fn.color_twist(
        images,
        brightness=fn.random.uniform(range=[0.8, 1.2]),
        contrast=fn.random.uniform(range=[0.8, 1.2]),
        saturation=fn.random.uniform(range=[0.8, 1.2]),
    )

    window = {
        "crop": [size, size],
        "crop_pos_x": fn.random.uniform(range=[0.0, 1.0]),
        "crop_pos_y": fn.random.uniform(range=[0.0, 1.0]),
        "out_of_bounds_policy": "pad",
    }
    mirror = fn.random.coin_flip()
    images = fn.crop_mirror_normalize(
        images, mirror=mirror, mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375], **window
    )
    masks = fn.flip(fn.crop(masks, fill_values=IGNORED, **window), horizontal=mirror)
    return images, masks


if __name__ == "__main__":
    show_a_batch(__doc__, segmentation_pipeline, StandIns.segmentation, ["images", "masks"], 16)
