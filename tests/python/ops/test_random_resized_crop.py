"""Also covers the random window that `decoders.image_random_crop` shares."""

import numpy as np
import pytest
from resample_reference import assert_matches, noise, resample

from headrace import Pipeline, fn, types
from helpers import apply


def windows(height, width, count=8, **arguments):
    """Rows of (y, x, height, width), read off a nearest-neighbour enlargement of coordinates."""
    coordinates = np.stack(np.mgrid[:height, :width], axis=-1).astype(np.int16)
    results = apply(
        lambda x: fn.random_resized_crop(
            x, size=(height, width), interp_type=types.INTERP_NN, **arguments
        ),
        [coordinates] * count,
        layout="HWC",
    )
    return np.array([[*out[0, 0], *(out[-1, -1] - out[0, 0] + 1)] for out in results], dtype=int)


@pytest.mark.parametrize("layout", ["HWC", "CHW", "FHWC", "FCHW", "CFHW"])
def test_resamples_the_window(device, layout):
    data = noise([{"F": 2, "C": 3, "H": 40, "W": 60}[name] for name in layout])
    results = apply(
        lambda x: fn.random_resized_crop(x, size=[20, 25], seed=7),
        [data] * 8,
        device=device,
        layout=layout,
    )
    for result, window in zip(results, windows(40, 60, seed=7), strict=True):
        assert_matches(
            result, resample(data, layout, [20, 25], window[:2], window[:2] + window[2:])
        )


def test_windows_are_distributed_as_in_dali():
    y, x, height, width = windows(90, 150, count=2000).T
    # Recorded from DALI 1.53 for an image of these proportions.
    shares = np.percentile(height * width / (90 * 150), [0, 10, 50, 90])
    np.testing.assert_allclose(shares, [0.080, 0.132, 0.343, 0.586], atol=0.02)
    aspects = np.percentile(width / height, [0, 10, 50, 90, 100])
    np.testing.assert_allclose(aspects, [0.750, 0.811, 1.047, 1.275, 1.333], atol=0.025)
    for start, spare in [(y, 90 - height), (x, 150 - width)]:
        place = start[spare > 0] / spare[spare > 0]
        assert (place.min(), place.max()) == (0, 1)
        assert place.mean() == pytest.approx(0.5, abs=0.03)


# The sizes are those that DALI 1.53 gives.
@pytest.mark.parametrize(
    ("shape", "arguments", "expected"),
    [
        ((10, 1000), {}, (10, 13)),
        ((1000, 10), {}, (13, 10)),
        ((1, 1), {}, (1, 1)),
        ((100, 100), {"random_area": 0.5, "random_aspect_ratio": 2}, (50, 100)),
        ((100, 200), {"random_area": [1, 1], "random_aspect_ratio": [1, 1]}, (100, 100)),
        ((100, 200), {"random_area": [0.1, 0.1], "num_attempts": 0}, (38, 51)),
        ((100, 200), {"random_area": [2, 3]}, (100, 133)),
        ((100, 200), {"random_area": [0, 0]}, (1, 1)),
    ],
)
def test_where_there_is_no_choice_of_size(shape, arguments, expected):
    assert (windows(*shape, **arguments)[:, 2:] == expected).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"random_area": [0.5, 0.2]}, "`random_area` must be a finite range"),
        ({"random_area": [float("nan"), 1]}, "`random_area` must be a finite range"),
        ({"random_area": [0.1, 0.2, 0.3]}, "one or two values"),
        ({"random_aspect_ratio": [0, 1]}, "must be positive"),
        ({"size": [1, 2, 3]}, "one or two values"),
        ({"size": -4}, "must not be negative"),
        ({"size": 2**30}, "too large"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        apply(lambda x: fn.random_resized_crop(x, **{"size": 4, **arguments}), [noise((8, 8, 3))])


def test_an_empty_image_has_no_window():
    with pytest.raises(RuntimeError, match="empty image of shape 0x8x3"):
        apply(lambda x: fn.random_resized_crop(x, size=4), [noise((0, 8, 3))])


def test_a_ratio_that_no_window_meets_ends_the_search():
    with Pipeline(8, 1, None, seed=1) as pipe:
        ranges = {"random_aspect_ratio": [1.23456] * 2, "random_area": [0.5, 1]}
        pipe.set_outputs(fn.random_crop_generator([20, 30], num_attempts=2**31 - 1, **ranges)[1])
    assert pipe.run()[0].as_array().tolist() == [[20, 24]] * 8
