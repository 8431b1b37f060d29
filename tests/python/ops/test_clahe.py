"""The sweep compares `clahe` with DALI's results. These tests cover what DALI cannot run."""

import numpy as np
import pytest

from headrace import errors, fn
from helpers import apply


def clahe(images, device="cpu", layout="", **arguments):
    arguments = {"tiles_x": 3, "tiles_y": 2, "clip_limit": 2, **arguments}
    return apply(lambda x: fn.clahe(x, **arguments), images, device=device, layout=layout)


def noise(*shape, top=256):
    return np.random.default_rng(1).integers(0, top, shape, np.uint8)


@pytest.mark.parametrize("bins", [1, 16, 256, 1024])
def test_one_tile_without_a_limit_follows_the_cumulative_histogram(device, bins):
    image = noise(32, 16, 1, top=100) + 30
    (found,) = clahe([image], device, tiles_x=1, tiles_y=1, clip_limit=0, bins=bins)
    counts, edges = np.histogram(image, min(bins, 256), (0, 256))
    up_to = np.interp(image + 1.0, edges, [0, *counts.cumsum()])
    np.testing.assert_allclose(found, 255 * up_to / image.size, atol=1)


def test_frames_and_channels_are_independent(device):
    video = noise(2, 9, 11, 3)
    (found,) = clahe([video], device, "FHWC", luma_only=False)
    for frame, channel in np.ndindex(2, 3):
        (alone,) = clahe([video[frame, ..., channel : channel + 1].copy()])
        np.testing.assert_array_equal(found[frame, ..., channel], alone[..., 0])


def test_tiny_and_empty_images(device):
    images = [noise(*shape) for shape in [(1, 1, 3), (0, 4, 3), (0, 0, 1), (1, 40, 1)]]
    found = clahe(images, device, tiles_x=8, tiles_y=8)
    assert [each.shape for each in found] == [each.shape for each in images]
    for each, expected in zip(found, clahe(images, tiles_x=8, tiles_y=8), strict=True):
        np.testing.assert_array_equal(each, expected)


def test_random_settings_give_the_bytes_of_opencv(device):
    cv2 = pytest.importorskip("cv2")
    rng = np.random.default_rng(5)
    for _ in range(25):
        image = noise(*rng.integers(1, 90, 2), 3, top=rng.integers(1, 257))
        tiles, limit = rng.integers(1, 12, 2).tolist(), float(np.float32(rng.uniform(0, 30)))
        lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)
        lab[..., 0] = cv2.createCLAHE(limit, tiles).apply(lab[..., 0].copy())
        (found,) = clahe([image], device, tiles_x=tiles[0], tiles_y=tiles[1], clip_limit=limit)
        np.testing.assert_array_equal(found, cv2.cvtColor(lab, cv2.COLOR_Lab2RGB))


@pytest.mark.parametrize(
    ("image", "arguments", "message"),
    [
        (noise(4, 4, 2), {}, "1 or 3 channels, got shape"),
        (np.zeros((4, 4, 1), np.float32), {}, "must be uint8, got float32"),
        (noise(4, 4, 1), {"tiles_x": 0}, "`tiles_x` and `tiles_y` must be positive"),
        (noise(4, 4, 1), {"tiles_x": 2**30}, "at most 65536 tiles"),
        (noise(4, 4, 1), {"bins": 100}, "`bins` must be a power of two, got 100"),
        (noise(4, 4, 1), {"clip_limit": np.nan}, "`clip_limit` is not a number"),
    ],
)
def test_errors(image, arguments, message):
    with pytest.raises(errors.Error, match=message):
        clahe([image], **arguments)
