"""Makes the data sets of beside_nvjpeg.py from a folder of photos, the same on every run.

    python benchmarks/data_sets.py PHOTOS OUT

OUT/q75, OUT/q95   4:2:0 at those qualities, as loose files and as WebDataset shards
OUT/12mp           phone-sized mosaics of the photos, with sensor noise
OUT/12mp_restarts  the same, with a restart marker after each row of blocks
OUT/mixed          q75, but one file in twenty is progressive or PNG
OUT/flat           flat and repetitive images, whose streams are slow to synchronise

Every loose file is named *.JPEG, whatever it holds, so that imagenet_rate.py finds it.
"""

import argparse
import io
import tarfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

SETS = ("q75", "q95", "12mp", "12mp_restarts", "mixed", "flat")
SHARDS = 4
PHONE_SIZE = (4032, 3024)
FLAT_SIZE = (500, 375)


def file_name(number: int) -> str:
    return f"{number:05}.JPEG"


def save_jpeg(image: Image.Image, path: Path, quality: int, **options: Any) -> None:
    image.save(path, "JPEG", quality=quality, subsampling="4:2:0", **options)


def load(path: Path) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGB")


def flat_image(number: int, photo: Image.Image) -> Image.Image:
    """By turns: one colour, a gradient, stripes, squares, a repeated tile, a product on white."""
    rng = np.random.default_rng([1, number])
    width, height = FLAT_SIZE
    y, x = np.ogrid[:height, :width]
    period = int(rng.choice([4, 8, 16, 50]))
    kind = number % 6
    if kind == 4:
        tile = np.asarray(photo.resize((16, 16)))
        return Image.fromarray(tile[y % 16, x % 16])
    if kind == 5:
        page = Image.new("RGB", FLAT_SIZE, "white")
        page.paste(ImageOps.fit(photo, (width // 3, height // 3)), (width // 3, height // 3))
        return page
    blend = [0, y / height, x // period % 2, (x // period + y // period) % 2][kind]
    first, second = rng.integers(0, 256, (2, 3))
    pixels = first + (second - first) * np.broadcast_to(blend, (height, width))[..., None]
    return Image.fromarray(pixels.astype(np.uint8))


def write_small(photos: list[Path], out: Path, number: int) -> None:
    lap, index = divmod(number, len(photos))
    photo = load(photos[index])
    if lap % 2:
        photo = ImageOps.mirror(photo)
    name = file_name(number)
    save_jpeg(photo, out / "q75" / name, 75)
    save_jpeg(photo, out / "q95" / name, 95)
    if number % 40 == 39:
        photo.save(out / "mixed" / name, "PNG")
    else:
        save_jpeg(photo, out / "mixed" / name, 75, progressive=number % 40 == 19)
    save_jpeg(flat_image(number, photo), out / "flat" / name, 75)


def write_large(photos: list[Path], out: Path, number: int) -> None:
    """One enlarged photo would be far smoother than a camera's, and its file far smaller."""
    rng = np.random.default_rng([2, number])
    width, height = PHONE_SIZE[0] // 4, PHONE_SIZE[1] // 4
    mosaic = Image.new("RGB", PHONE_SIZE)
    for row, column in np.ndindex(4, 4):
        photo = load(photos[rng.integers(len(photos))])
        noise = rng.integers(-4, 5, (height, width, 1), np.int16)
        tile = (np.asarray(ImageOps.fit(photo, (width, height))) + noise).clip(0, 255)
        mosaic.paste(Image.fromarray(tile.astype(np.uint8)), (column * width, row * height))
    save_jpeg(mosaic, out / "12mp" / file_name(number), 92)
    with_restarts = out / "12mp_restarts" / file_name(number)
    save_jpeg(mosaic, with_restarts, 92, restart_marker_rows=1)
    if b"\xff\xd0" not in with_restarts.read_bytes():
        raise SystemExit("this Pillow cannot write restart markers; 10.2 and later can")


def write_shards(folder: Path) -> None:
    files = sorted(folder.glob("*.JPEG"))
    for shard in range(min(SHARDS, len(files))):
        with tarfile.open(folder / f"{shard}.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            for file in files[shard::SHARDS]:
                for extension, data in {"jpg": file.read_bytes(), "cls": b"0"}.items():
                    member = tarfile.TarInfo(f"{file.stem}.{extension}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("photos", type=Path, help="a folder of *.JPEG files")
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=240, help="files in a set of small images")
    parser.add_argument("--large", type=int, default=16, help="files in a 12-megapixel set")
    args = parser.parse_args()
    photos = sorted(args.photos.glob("*.JPEG"))
    if not photos:
        parser.error(f"{args.photos} holds no *.JPEG file")

    for name in SETS:
        (args.out / name).mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(write_large, photos, args.out, n) for n in range(args.large)]
        jobs += [pool.submit(write_small, photos, args.out, n) for n in range(args.count)]
        for job in jobs:
            job.result()
    for name in ("q75", "q95"):
        write_shards(args.out / name)
    for name in SETS:
        if sizes := [file.stat().st_size / 1000 for file in (args.out / name).glob("*.JPEG")]:
            print(f"{name}: {len(sizes)} files of {min(sizes):,.0f} to {max(sizes):,.0f} KB")


if __name__ == "__main__":
    main()
