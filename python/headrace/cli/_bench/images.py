"""The images to measure on: the user's, or else made-up ones."""

import os
from pathlib import Path

import numpy as np

from ... import _native
from .._endings import IMAGES, ending_of

_MOST = 4096  # enough to stand for a data set, and few enough for the page cache


def find(folder: Path, endings: tuple[str, ...] = IMAGES) -> list[Path]:
    """Those under a folder or, of very many, an even selection."""
    files = sorted(
        Path(parent, name).absolute()
        for parent, _, names in os.walk(folder, followlinks=False)
        for name in names
        if ending_of(name) in endings and not name.startswith(".")
    )
    return files[:: -(-len(files) // _MOST) or 1]


def make(folder: Path, count: int = 64) -> list[Path]:
    """Waves of colour under some grain, in files as large as ImageNet's."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:375, :500][..., None]
    files = [folder / f"{number}.jpg" for number in range(count)]
    for file in files:
        down, across, phase = rng.normal(0, 0.03, (3, 3))
        waves = 128 + 90 * np.sin(down * y + across * x + 100 * phase)
        pixels = (waves + rng.normal(0, 12, x.shape)).clip(0, 255).astype(np.uint8)
        file.write_bytes(_native.encode_jpeg(pixels, 95))
    return files
