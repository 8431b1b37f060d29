"""jpeg_compression_distortion gives the bytes of a trip through Pillow."""

import io

import numpy as np
import pytest
from PIL import Image

from headrace import fn
from helpers import apply


def saved_and_loaded(image, quality):
    if image.size == 0:
        return image
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=int(quality), subsampling="4:2:0")
    return np.array(Image.open(file))


def check(batch, qualities, device):
    found = apply(
        lambda x, q: fn.jpeg_compression_distortion(x, quality=q), batch, qualities, device=device
    )
    for result, x, quality in zip(found, batch, qualities, strict=True):
        np.testing.assert_array_equal(result, saved_and_loaded(x, quality.clip(1, 100)))


def test_every_size_around_a_block(device):
    rng = np.random.default_rng(0)
    sizes = [(0, 5), (1, 1), (35, 131), (18, 256), *rng.integers(1, 36, (60, 2))]
    sizes += [(n, 9) for n in range(1, 19)] + [(9, n) for n in range(1, 19)]
    batch = [rng.integers(0, 256, (*size, 3), np.uint8) for size in sizes]
    check(batch, [np.array(q) for q in rng.integers(1, 101, len(batch))], device)


def test_every_quality_on_harsh_contrast(device):
    rng, qualities = np.random.default_rng(1), range(-1, 103)
    batch = [np.uint8(rng.integers(0, 2, (16, 16, 3)) * 255) for _ in qualities]
    check(batch, [np.array(q) for q in qualities], device)


def test_photos(photos):
    batch = [np.array(Image.open(path).convert("RGB")) for path in photos[:6]]
    check(batch, [np.array(q) for q in (1, 10, 50, 75, 95, 100)], "cpu")


def test_each_frame_has_its_own_quality(device):
    video, qualities = (
        np.random.default_rng(2).integers(0, 256, (2, 9, 11, 3), np.uint8),
        np.array([5, 90]),
    )
    (found,) = apply(
        lambda x, q: fn.jpeg_compression_distortion(x, quality=fn.per_frame(q)),
        [video],
        [qualities],
        device=device,
    )
    np.testing.assert_array_equal(found, list(map(saved_and_loaded, video, qualities)))


@pytest.mark.parametrize(
    ("shape", "dtype", "message"),
    [
        ((4, 4, 1), np.uint8, "must have 3 channels, got shape 4x4x1"),
        ((4, 4, 3), np.int16, "must be uint8, got int16"),
        ((1, 65501, 3), np.uint8, "at most 65500 pixels"),
    ],
)
def test_errors(shape, dtype, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        apply(fn.jpeg_compression_distortion, [np.zeros(shape, dtype)])
