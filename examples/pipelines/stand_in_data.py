"""Makes small data sets with the formats and sizes of the real ones, for the examples to read.

Images get bright ellipses as their objects, so boxes and masks have something to follow.
"""

import json
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

CLASSES = 20


@dataclass
class StandIns:
    photos: Path | None = None  # backgrounds; they are synthetic without it
    scale: float = 1.0  # of every extent and duration
    count: int = 32  # of images and recordings; there is a volume for every eight

    def backgrounds(self) -> Iterator[Image.Image]:
        rng, files = np.random.default_rng(0), []
        if self.photos:
            suffixes = {".jpg", ".jpeg", ".png"}
            files = sorted(p for p in self.photos.rglob("*") if p.suffix.lower() in suffixes)
            if not files:
                raise FileNotFoundError(f"{self.photos} has no JPEG or PNG files")
        for i in range(self.count):
            image = Image.open(files[i % len(files)]).convert("RGB") if files else _texture(rng)
            factor = self.scale * 640 / max(image.size)
            yield image.resize([max(1, round(side * factor)) for side in image.size])

    def scenes(self) -> Iterator[tuple[Image.Image, Image.Image, list[dict[str, Any]]]]:
        """An image, its mask of classes, and its objects."""
        rng = np.random.default_rng(1)
        for image in self.backgrounds():
            mask, objects = Image.new("L", image.size), []
            for _ in range(rng.integers(1, 14)):
                size = np.ceil(rng.uniform(0.06, 0.25, 2) * image.size).astype(int)
                start = rng.integers(0, image.size - size + 1)
                label = int(rng.integers(1, CLASSES + 1))
                corners = [*start, *(start + size - 1)]
                ImageDraw.Draw(image).ellipse(corners, tuple(rng.integers(170, 256, 3)))
                ImageDraw.Draw(mask).ellipse(corners, label)
                objects.append({"bbox": start.tolist() + size.tolist(), "category_id": label})
            yield image, mask, objects

    def detection(self, root: Path) -> None:
        """Like COCO: images/ and annotations.json."""
        images, annotations = [], []
        for i, (image, _, objects) in enumerate(self.scenes()):
            name = f"{i:04}.jpg"
            image.save(_folder(root / "images") / name, quality=92)
            width, height = image.size
            images.append({"id": i, "file_name": name, "width": width, "height": height})
            for item in objects:
                annotations.append({"id": len(annotations), "image_id": i, "iscrowd": 0, **item})
        categories = [{"id": label, "name": str(label)} for label in range(1, CLASSES + 1)]
        index = {"images": images, "annotations": annotations, "categories": categories}
        (root / "annotations.json").write_text(json.dumps(index))

    def segmentation(self, root: Path) -> None:
        """Like Pascal VOC: images/NAME.jpg and masks/NAME.png."""
        for i, (image, mask, _) in enumerate(self.scenes()):
            image.save(_folder(root / "images") / f"{i:04}.jpg", quality=92)
            mask.save(_folder(root / "masks") / f"{i:04}.png")

    def classification(self, root: Path) -> None:
        """Like ImageNet: a folder for each class."""
        for i, image in enumerate(self.backgrounds()):
            image.save(_folder(root / f"class{i % 4}") / f"{i:04}.jpg", quality=92)

    def volumes(self, root: Path) -> None:
        """Like preprocessed BraTS: NAME_x.npy has four float channels, and NAME_y.npy labels."""
        rng = np.random.default_rng(2)
        for i in range(max(1, self.count // 8)):
            shape = (rng.uniform([132, 160, 130], [148, 180, 146]) * self.scale).astype(int)
            axes = np.ogrid[tuple(slice(0, 1, extent * 1j) for extent in shape)]
            labels = np.zeros((1, *shape), np.uint8)
            for label, radius in [(1, 0.2), (2, 0.12), (3, 0.08), (3, 0.05)]:
                distance = sum((axis - rng.uniform(0.25, 0.75)) ** 2 for axis in axes)
                labels[0, distance < radius**2] = label
            scan = rng.random((4, *shape), np.float32) - 0.5 + np.float32(3) * (labels > 0)
            np.save(_folder(root) / f"{i:03}_x.npy", scan)
            np.save(root / f"{i:03}_y.npy", labels)

    def speech(self, root: Path) -> None:
        """Like LibriSpeech, in WAV: a folder for each speaker. Silence surrounds a buzz."""
        rng, rate = np.random.default_rng(3), 16_000
        for i in range(self.count):
            time = np.arange(int(rng.uniform(4, 16) * self.scale * rate), dtype=np.float32) / rate
            phase = rng.uniform(90, 220) * time + 4 * np.sin(5 * time)
            voice = (phase % 1 - 0.5) * (0.6 + 0.4 * np.sin(25 * time))
            voice += rng.normal(0, 0.01, len(time))
            with wave.open(str(_folder(root / f"speaker{i % 4}") / f"{i:04}.wav"), "wb") as file:
                file.setparams((1, 2, rate, 0, "NONE", ""))
                file.writeframes((np.pad(voice, rate // 2) * 20_000).astype("<i2").tobytes())


def _folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    return path


def _texture(rng: np.random.Generator) -> Image.Image:
    """Noise of all scales, which compresses about as well as a photo."""
    size = (640, 480) if rng.random() < 0.7 else (427, 640)
    image = Image.new("RGB", size)
    for cell, weight in [(160, 1), (30, 0.4), (6, 0.25), (2, 0.2)]:
        noise = rng.integers(0, 256, (size[1] // cell, size[0] // cell, 3), np.uint8)
        image = Image.blend(image, Image.fromarray(noise).resize(size, Image.BILINEAR), weight)
    return image
