"""A JPEG whose data meets the end marker early is read only if next to nothing is missing."""

import re

import numpy as np
import pytest
from image_files import by_pillow, decode, noise, pillow

JPEG_KINDS = [
    ("RGB", {}),
    ("RGB", {"subsampling": 0, "optimize": True}),
    ("RGB", {"restart_marker_rows": 1}),
    ("L", {"optimize": True}),
    ("RGB", {"progressive": True}),
    ("L", {"progressive": True}),
]


@pytest.mark.parametrize(("mode", "options"), JPEG_KINDS)
def test_a_jpeg_that_lacks_its_last_byte_is_read_as_pillow_reads_it(backend, mode, options):
    images = [noise(130 + 7 * i, 200 - 9 * i, 3) for i in range(8)]
    for image in images[::2]:
        image[-40:] = 90  # where one byte holds many blocks
    files = [by_pillow("JPEG", mode, image, **options) for image in images]
    files = [file[:-3] + file[-2:] for file in files]
    for file, result in zip(files, decode(files, device=backend), strict=True):
        np.testing.assert_array_equal(result, pillow(file))


@pytest.mark.parametrize(("mode", "options"), JPEG_KINDS)
def test_an_end_marker_does_not_make_a_cut_jpeg_whole(backend, mode, options):
    file = by_pillow("JPEG", mode, noise(160, 200, 3), **options)
    scans = [match.start() - 1 for match in re.finditer(b"\xff\xc4", file)][4:]
    for size in [*np.random.default_rng(0).integers(700, len(file) - 200, 12), -200, *scans[2:]]:
        with pytest.raises(RuntimeError, match=r"cut short|damaged"):
            decode([file[:size] + file[-2:]], device=backend)
