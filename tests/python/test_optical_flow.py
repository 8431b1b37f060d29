"""The GPU's optical flow engine finds a known motion. An emulated GPU has no such engine."""

import numpy as np
import pytest
from scipy import ndimage

from headrace import errors, fn, types
from helpers import apply

pytestmark = pytest.mark.gpu


def moving(height, width, channels=3):
    """Three frames whose content moves 5 pixels to the right and 3 up from one to the next."""
    noise = np.random.default_rng(0).normal(size=(height, width, channels))
    image = np.uint8((ndimage.gaussian_filter(noise, (2, 2, 0)) * 400 + 128).clip(0, 255))
    return np.stack([np.roll(image, (-3 * i, 5 * i), (0, 1)) for i in range(3)])


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"output_grid": 1, "preset": 0.5},
        {"output_format": 2, "enable_temporal_hints": True, "image_type": types.BGR},
        {"image_type": types.GRAY, "preset": 1},
    ],
    ids=str,
)
def test_a_known_motion(arguments):
    channels = 1 if arguments.get("image_type") == types.GRAY else 3
    grid = arguments.get("output_grid") or arguments.get("output_format", 4)
    clips = [moving(240, 320, channels), moving(198, 258, channels)]
    found = apply(lambda x: fn.optical_flow(x, **arguments), clips, device="gpu", layout="FHWC")
    for flow, clip in zip(found, clips, strict=True):
        assert flow.shape == (2, -(-clip.shape[1] // grid), -(-clip.shape[2] // grid), 2)
        assert np.mean(np.abs(flow - [-5, 3]).max(-1) < 0.6) > 0.85


def test_hints():
    hints = np.broadcast_to(np.float32([-5, 3]), (3, 60, 80, 2)).copy()
    graph = lambda x, hints: fn.optical_flow(x, hints, enable_external_hints=True)  # noqa: E731
    (flow,) = apply(graph, [moving(240, 320)], [hints], device="gpu", layout="FHWC")
    np.testing.assert_allclose(np.median(flow, (0, 1, 2)), [-5, 3], atol=0.2)
    with pytest.raises(errors.Error, match="hints must be float32 of shape"):
        apply(graph, [moving(240, 320)], [hints[:2]], device="gpu", layout="FHWC")


@pytest.mark.parametrize(
    ("frames", "message"), [(slice(1), "two or more"), (np.s_[:, :8, :8], "this GPU takes from")]
)
def test_mistakes(frames, message):
    with pytest.raises(errors.Error, match=message):
        apply(fn.optical_flow, [moving(240, 320)[frames].copy()], device="gpu", layout="FHWC")
