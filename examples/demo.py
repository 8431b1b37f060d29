"""Runs the ImageNet training pipeline, prints its rate and saves a contact sheet.

Give it a folder of JPEG or PNG images; without one it makes its own.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from headrace import backend, errors, fn, pipeline_def
from headrace.data_node import DataNode

MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
SHEET_ROWS, SHEET_COLUMNS, SIDE = 4, 8, 224


@pipeline_def
def training(files: list[Path], on_gpu: bool) -> tuple[DataNode, DataNode]:
    jpegs, labels = fn.readers.file(files=files, random_shuffle=True)
    images = fn.decoders.image_random_crop(jpegs, device="mixed" if on_gpu else "cpu")
    images = fn.resize(images, size=[SIDE, SIDE])
    images = fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), mean=MEAN, std=STD)
    return images, labels


def draw_images(folder: Path, count: int = 64) -> None:
    """Shapes under some grain, so that the files are about as large as photos."""
    rng = np.random.default_rng(0)
    for number in range(count):
        image = Image.fromarray(rng.integers(0, 256, (3, 4, 3), dtype=np.uint8))
        image = image.resize((500, 375), Image.Resampling.BICUBIC)
        draw = ImageDraw.Draw(image)
        for _ in range(12):
            x, y, radius = rng.integers((0, 0, 15), (500, 375, 70)).tolist()
            colour = tuple(rng.integers(0, 256, 3).tolist())
            draw.regular_polygon((x, y, radius), int(rng.integers(3, 9)), fill=colour)
        pixels = np.asarray(image.filter(ImageFilter.SMOOTH)) + rng.normal(0, 8, (375, 500, 3))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
            folder / f"{number}.jpg", quality=95
        )


def contact_sheet(batch: np.ndarray) -> Image.Image:
    images = batch[: SHEET_ROWS * SHEET_COLUMNS].transpose(0, 2, 3, 1) * STD + MEAN
    grid = images.reshape(SHEET_ROWS, SHEET_COLUMNS, SIDE, SIDE, 3).swapaxes(1, 2)
    sheet = grid.reshape(SHEET_ROWS * SIDE, SHEET_COLUMNS * SIDE, 3)
    return Image.fromarray(sheet.round().clip(0, 255).astype(np.uint8))


def run(folder: Path, sheet: Path, seconds: float) -> None:
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".jpg", ".jpeg", ".png")
        and not path.name.startswith("._")
        and path.is_file()
    )
    if not files:
        raise SystemExit(f"there are no JPEG or PNG files in {folder}")

    on_gpu = backend.GetCUDADeviceCount() > 0
    threads = min(16, len(os.sched_getaffinity(0)))
    batch_size = 256 if on_gpu else 64
    pipe = training(
        files, on_gpu, batch_size=batch_size, num_threads=threads, prefetch_queue_depth=3, seed=1
    )
    images, _ = pipe.run()
    contact_sheet(images.as_cpu().as_array()).save(sheet)
    for _ in range(5):  # or batches that were prefetched meanwhile would count
        pipe.run()

    batches, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        pipe.run()
        batches += 1
    place = f"{'the GPU' if on_gpu else 'the CPU'} with {threads} threads"
    print(f"{batches * batch_size / elapsed:,.0f} images/s on {place}, from {len(files)} files")
    print(f"Saved a contact sheet as {sheet}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--sheet", type=Path, default=Path("contact_sheet.png"))
    parser.add_argument("--seconds", type=float, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.folder is None:
            draw_images(Path(scratch))
        try:
            run((args.folder or Path(scratch)).expanduser(), args.sheet, args.seconds)
        except errors.Error as error:
            raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
