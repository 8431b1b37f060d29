"""experimental.debayer, against convolutions of each colour's sites."""

import numpy as np
import pytest
from scipy import ndimage

from headrace import fn
from helpers import apply

POSITIONS = [(0, 0), (0, 1), (1, 0), (1, 1)]
SQUARES = dict(zip(POSITIONS, ["RGGB", "GRBG", "GBRG", "BGGR"], strict=True))


def colors_of(shape, position):
    square = np.array(["RGB".index(letter) for letter in SQUARES[position]]).reshape(2, 2)
    return np.tile(square, (shape[0] // 2, shape[1] // 2))


def mosaic_of(image, position):
    return np.take_along_axis(image, colors_of(image.shape, position)[..., None], -1)[..., 0]


def expected(mosaic, position, algorithm):
    x, colors = mosaic.astype(np.int64), colors_of(mosaic.shape, position)
    box, plus = np.outer([1, 2, 1], [1, 2, 1]), [[0, 1, 0], [1, 4, 1], [0, 1, 0]]
    sums = [
        ndimage.convolve(x * (colors == c), k, mode="mirror")
        for c, k in enumerate([box, plus, box])
    ]

    def along(*weights):
        return [ndimage.convolve1d(x, weights, axis, mode="mirror") for axis in (0, 1)]

    down, across = along(2, 0, 2)
    if algorithm == "default_npp":
        bend_down, bend_across = (abs(x - pair // 2) for pair in along(1, 0, 0, 0, 1))
        choices = [colors == 1, bend_down < bend_across, bend_across < bend_down]
        sums[1] = np.select(choices, [4 * x, down, across], sums[1])
        return np.stack(sums, -1) // 4
    if algorithm == "edgeaware_ocv":
        step_down, step_across = map(abs, along(1, 0, -1))
        sums[1] = np.select([colors == 1, step_across > step_down], [4 * x, down], across)
    result = np.stack(sums, -1) / 4
    if algorithm == "gray_ocv":
        result = result @ [[4899], [9617], [1868]] / 16384
    rows, columns = (np.arange(n).clip(1, n - 2) if n > 2 else np.arange(n) for n in x.shape)
    return np.floor(result + 0.5)[rows][:, columns]


def debayer(mosaics, positions, algorithm, device):
    return apply(
        lambda x, p: fn.experimental.debayer(x, blue_position=p, algorithm=algorithm),
        mosaics,
        [np.array(position) for position in positions],
        device=device,
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("algorithm", ["bilinear_ocv", "edgeaware_ocv", "gray_ocv", "default_npp"])
def test_interpolation(device, algorithm, dtype):
    rng, white = np.random.default_rng(0), np.iinfo(dtype).max
    sizes = [(2, 2), (2, 8), (6, 2), (4, 4), (6, 20), (8, 36), (6, 68), (8, 530), *[(10, 74)] * 4]
    mosaics = [rng.integers(0, white + 1, size).astype(dtype) for size in sizes]
    mosaics += [(white - rng.integers(0, 3, (8, 70))).astype(dtype) for _ in POSITIONS]  # many ties
    positions = POSITIONS * 4
    for result, x, position in zip(
        debayer(mosaics, positions, algorithm, device), mosaics, positions, strict=True
    ):
        assert result.dtype == dtype
        np.testing.assert_array_equal(result, expected(x, position, algorithm))


def test_gradients_restore_ramps(device):
    y, x = np.mgrid[:12, :76]
    ramp = np.uint8(np.stack([y + x + 90, y + x + 40, y + x], -1))
    mosaics = [mosaic_of(ramp, position) for position in POSITIONS]
    for result in debayer(mosaics, POSITIONS, "vng_ocv", device):
        np.testing.assert_array_equal(result[2:-2, 2:-2], ramp[2:-2, 2:-2])


def test_gradients_halve_the_fringe_of_a_grey_edge(device):
    edge = np.tile(np.uint8([30] * 41 + [200] * 35), (8, 1))
    fringes = [
        abs(debayer([edge], [(0, 0)], algorithm, device)[0].astype(int) - edge[..., None]).max()
        for algorithm in ("vng_ocv", "bilinear_ocv")
    ]
    assert fringes[0] < fringes[1] / 2


def test_gradients_favour_no_direction(device):
    x = np.random.default_rng(1).integers(0, 256, (10, 140), np.uint8)
    mosaics = [x, x.T.copy(), x[:, ::-1].copy()]
    plain, turned, mirrored = debayer(mosaics, [(0, 1), (1, 0), (0, 0)], "vng_ocv", device)
    np.testing.assert_array_equal(mosaic_of(plain, (0, 1)), x)
    np.testing.assert_array_equal(turned.transpose(1, 0, 2), plain)
    np.testing.assert_array_equal(mirrored[:, ::-1], plain)


def test_sequences_and_the_default_of_each_device(device):
    video = np.random.default_rng(2).integers(0, 256, (4, 6, 8), np.uint8)
    found, empty = apply(
        lambda x, p: fn.experimental.debayer(x, blue_position=fn.per_frame(p)),
        [video, video[:, :0].copy()],
        [np.array(POSITIONS)] * 2,
        device=device,
        layout="FHW",
    )
    algorithm = "bilinear_ocv" if device == "cpu" else "default_npp"
    np.testing.assert_array_equal(
        found, [expected(*pair, algorithm) for pair in zip(video, POSITIONS, strict=True)]
    )
    assert empty.shape == (4, 0, 8, 3)


@pytest.mark.parametrize(
    ("shape", "position", "algorithm", "message"),
    [
        ((4, 5), (0, 0), None, "even height and width, got shape 4x5"),
        ((4, 4, 3), (0, 0), None, "one channel, got shape 4x4x3"),
        ((4, 4), (0, 2), None, r"must hold 0 or 1, got \(0, 2\)"),
        ((4, 4), (0, 0), "vng_ocv", "only uint8, got uint16"),
        ((4, 4), (0, 0), "best", 'must be bilinear_ocv, .* got "best"'),
    ],
)
def test_errors(shape, position, algorithm, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        debayer([np.zeros(shape, np.uint16)], [position], algorithm, "cpu")
