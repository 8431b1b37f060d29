"""The operators that run on the sampler, against SciPy and NumPy."""

from functools import partial

import numpy as np
import pytest
from scipy import ndimage

from headrace import fn, types
from helpers import apply

ORDERS = {0: types.INTERP_NN, 1: types.INTERP_LINEAR, 3: types.INTERP_CUBIC}
PADDINGS = {
    "constant": "constant",
    "replicate": "edge",
    "reflect": "symmetric",
    "reflect_101": "reflect",
    "wrap": "wrap",
}
IDENTITY = [1, 0, 0, 0, 1, 0]
HOMOGRAPHY = np.array([[1.31, 0.23, -6.17], [-0.19, 1.27, -3.41], [0.0041, -0.0033, 1]])


def noise(shape, dtype=np.uint8, seed=0):
    return (np.random.default_rng(seed).random(shape) * 255).astype(dtype)


def centres(size):
    """The (x, y, ..., 1) of each pixel, along the last axis."""
    return np.stack([*(np.indices(size)[::-1] + 0.5), np.ones(size)], axis=-1)


def cubic(plane, ys, xs):
    def weight(distance):
        d = np.abs(distance)
        return np.where(d < 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (d - 1) * (d - 2) ** 2)

    top, left = np.floor(ys).astype(int), np.floor(xs).astype(int)
    return sum(
        plane[top + j, left + i] * weight(ys - top - j) * weight(xs - left - i)
        for j in range(-1, 3)
        for i in range(-1, 3)
    )


def sampled(data, points, order, border="replicate", fill=0):
    """`data` at (x, y, ...) `points`, in float64."""
    margin = 3 + int(max(-points.min(), points.max() - min(data.shape[:-1]), 0))
    indices = np.moveaxis(points, -1, 0)[::-1] - 0.5 + margin
    planes = []
    for c, value in enumerate(np.broadcast_to(fill, data.shape[-1])):
        options = {"constant_values": value} if border == "constant" else {}
        plane = np.pad(data[..., c].astype(float), margin, PADDINGS[border], **options)
        found = ndimage.map_coordinates(plane, indices, order=min(order, 1))
        planes.append(cubic(plane, *indices) if order == 3 else found)
    return np.stack(planes, axis=-1)


def assert_close(found, expected, order=1):
    assert found.shape == expected.shape
    if found.dtype.kind in "iu":
        expected = expected.clip(np.iinfo(found.dtype).min, np.iinfo(found.dtype).max)
    wrong = np.abs(found - expected) > (0.02 if found.dtype.kind == "f" else 0.53)
    # A position on the line between two pixels may take either.
    assert wrong.any(axis=-1).sum() <= (wrong[..., 0].size // 200 if order == 0 else 0)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_random_matrices(device, order, channels, dtype):
    rng = np.random.default_rng(channels)
    sizes = [(1, 1), (1, 3), (2, 2), (19, 67), (5, 130), (83, 9)]
    images = [noise((*size, channels), dtype) for size in sizes]
    matrices = [np.float32(np.eye(2, 3) + rng.normal(0, [0.2, 0.2, 1], (2, 3))) for _ in sizes]
    border, fill = ("constant", 9) if (channels + order) % 2 else ("replicate", None)
    graph = partial(fn.warp_affine, interp_type=ORDERS[order], fill_value=fill)
    results = apply(graph, images, matrices, device=device)
    for found, image, matrix in zip(results, images, matrices, strict=True):
        points = centres(image.shape[:2]) @ matrix.T
        assert found.dtype == dtype
        assert_close(found, sampled(image, points, order, border, fill), order)


@pytest.mark.parametrize("order", [0, 1])
def test_volumes_with_a_forward_matrix(device, order):
    volume = noise((5, 9, 12, 3))
    matrix = np.float32(np.eye(4))
    matrix[:3] += np.random.default_rng(1).normal(0, 0.2, (3, 4))
    options = {"size": [6, 7, 13], "fill_value": 2.5, "dtype": types.FLOAT, "inverse_map": False}
    graph = partial(fn.warp_affine, matrix=matrix[:3], interp_type=ORDERS[order], **options)
    (found,) = apply(graph, [volume], device=device, layout="DHWC")
    points = centres((6, 7, 13)) @ np.linalg.inv(matrix)[:3].T
    assert_close(found, sampled(volume, points, order, "constant", 2.5), order)


def test_a_matrix_may_come_from_the_images_device(device):
    image, shift = noise((4, 6, 3)), np.float32([[1, 0, 1], [0, 1, 0]])
    graph = lambda x, m: fn.warp_affine(x, m.gpu() if device == "gpu" else m)  # noqa: E731
    (found,) = apply(graph, [image], [shift], device=device)
    np.testing.assert_array_equal(found[:, :-1], image[:, 1:])


@pytest.mark.parametrize("dtype", [np.bool_, np.int32, np.int64, np.float16, np.float64])
def test_nearest_keeps_every_bit(device, dtype):
    labels = np.random.default_rng(0).integers(
        0, 2**11 if dtype == np.float16 else 2**31, (5, 7, 3)
    )
    labels = labels.astype(dtype)
    graph = partial(fn.rotate, angle=90, interp_type=types.INTERP_NN)
    np.testing.assert_array_equal(apply(graph, [labels], device=device)[0], np.rot90(labels))


def test_right_angles_are_exact_for_each_frame(device):
    video = noise((4, 6, 6, 3), np.float32)
    graph = lambda x, angles: fn.rotate(x, angle=fn.per_frame(angles))  # noqa: E731
    angles = np.float32([0, 90, -180, 630])
    (found,) = apply(graph, [video], [angles], device=device, layout="FHWC")
    np.testing.assert_array_equal(found, [np.rot90(frame, k) for k, frame in enumerate(video)])


def test_the_canvas_holds_the_turned_image(device):
    images = [noise(shape) for shape in [(100, 200, 1), (0, 5, 1), (1, 1, 1)]]
    results = apply(partial(fn.rotate, angle=30, fill_value=0), images, device=device)
    assert [result.shape for result in results] == [(188, 224, 1), (0, 5, 1), (3, 3, 1)]
    assert results[0].sum() == pytest.approx(images[0].sum(), rel=1e-3)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("border", PADDINGS)
def test_perspective(device, border, order):
    images = [noise((17, 23, 3)), noise((1, 2, 3))]
    options = {"border_mode": border, "fill_value": [1, 2, 3], "interp_type": ORDERS[order]}
    graph = partial(fn.experimental.warp_perspective, matrix=HOMOGRAPHY, size=[25, 31], **options)
    points = centres((25, 31)) @ HOMOGRAPHY.T
    planar = [image.transpose(2, 0, 1).copy() for image in images]
    results = (
        apply(graph, images, device=device),
        apply(graph, planar, device=device, layout="CHW"),
    )
    for image, found, planes in zip(images, *results, strict=True):
        expected = sampled(image, points[..., :2] / points[..., 2:], order, border, [1, 2, 3])
        assert_close(found, expected, order)
        assert_close(planes.transpose(1, 2, 0), expected, order)


def test_perspective_from_the_first_centre_with_a_forward_matrix(device):
    image = noise((17, 23), np.float32)
    graph = partial(fn.experimental.warp_perspective, pixel_origin="center", inverse_map=False)
    (found,) = apply(graph, [image], [np.float32(np.linalg.inv(HOMOGRAPHY))], device=device)
    points = (centres(image.shape) - [0.5, 0.5, 0]) @ HOMOGRAPHY.T
    points = points[..., :2] / points[..., 2:] + 0.5
    assert_close(found[..., None], sampled(image[..., None], points, 1, "constant"))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("origin", "shift"), [("corner", 0), ("center", 0.5)])
def test_remap(device, order, origin, shift):
    video = noise((2, 9, 11, 3))
    xs, ys = noise((2, 7, 70), np.float32, 1) / 15 - 3, noise((7, 70), np.float32, 2) / 20 - 2
    remap = partial(fn.experimental.remap, interp=ORDERS[order], pixel_origin=origin)

    def graph(frames, mapx, mapy):
        maps = [fn.per_frame(mapx), mapy]
        return remap(frames, *(table.gpu() if device == "gpu" else table for table in maps))

    (found,) = apply(graph, [video], [xs], [ys], device=device, layout="FHWC")
    for i, frame in enumerate(video):
        points = np.stack([xs[i], ys], axis=-1).astype(float) + shift
        assert_close(found[i], sampled(frame, points, order, "constant"), order)


@pytest.mark.parametrize("order", ORDERS)
def test_positions_that_are_not_numbers_give_the_fill(device, order):
    wild = np.float32([[np.nan, np.inf, -np.inf, 1e30, -1e30, 3e9]])
    remap = partial(fn.experimental.remap, interp=ORDERS[order])
    graph = lambda x, table: remap(x, *[table.gpu() if device == "gpu" else table] * 2)  # noqa: E731
    (found,) = apply(graph, [np.full((4, 4, 3), 200, np.uint8)], [wild], device=device)
    np.testing.assert_array_equal(found, np.zeros((1, 6, 3)))


def test_water_and_sphere(device):
    image = noise((30, 41, 3), np.float32)
    options = {"interp_type": types.INTERP_LINEAR, "fill_value": 5}
    y, x = np.indices((30, 41))
    waves = np.stack([x + 3 * np.sin(0.4 * y + 1), y + 10 * np.cos(x * np.pi / 64)], axis=-1)
    water = partial(fn.water, ampl_x=3, freq_x=0.4, phase_x=1, **options)
    assert_close(apply(water, [image], device=device)[0], sampled(image, waves, 1, "constant", 5))

    spokes = centres((30, 41))[..., :2] - [20.5, 15]
    bulge = spokes * np.linalg.norm(spokes, axis=-1, keepdims=True) / 20.5 + [20.5, 15]
    (found,) = apply(partial(fn.sphere, **options), [image], device=device)
    assert_close(found, sampled(image, bulge, 1, "constant", 5))


def test_jitter_picks_evenly_among_neighbours(device):
    places = np.moveaxis(np.indices((64, 64), np.int16), 0, -1).copy()
    first, second = apply(partial(fn.jitter, nDegree=4), [places] * 2, device=device)
    assert np.abs(first - places).max() == 2
    assert (first != second).mean() > 0.7
    steps = (first - places)[2:-2, 2:-2] + 2
    counts = np.bincount((steps @ [5, 1]).ravel(), minlength=25)
    assert ((counts - 144) ** 2 / 144).sum() < 60  # chi-squared, with 24 degrees of freedom
    np.testing.assert_array_equal(
        apply(partial(fn.jitter, mask=0), [places], device=device), [places]
    )


@pytest.mark.parametrize(
    ("operator", "options", "text"),
    [
        (fn.warp_affine, {}, "exactly one way"),
        (fn.warp_affine, {"matrix": [1, 2, 3]}, "must have 2x3 values for 2 dimensions, and has 3"),
        (fn.warp_affine, {"matrix": [np.nan] * 6}, "must be finite"),
        (fn.warp_affine, {"matrix": [1, 2, 0, 2, 4, 0], "inverse_map": False}, "has no inverse"),
        (fn.warp_affine, {"matrix": IDENTITY, "size": [-1, 3]}, "`size` must be above 0"),
        (fn.warp_affine, {"matrix": IDENTITY, "size": [1e6, 1e6]}, "too large"),
        (fn.rotate, {"angle": np.inf}, "`angle` must be finite"),
        (fn.rotate, {"angle": 1, "axis": [0, 0, 1]}, "only for them"),
        (fn.rotate, {"angle": 1, "interp_type": types.INTERP_GAUSSIAN}, "is INTERP_GAUSSIAN"),
        (fn.experimental.warp_perspective, {"matrix": IDENTITY}, "3x3 values"),
        (fn.experimental.warp_perspective, {"matrix": HOMOGRAPHY, "border_mode": "x"}, 'is "x"'),
        (fn.experimental.warp_perspective, {"matrix": HOMOGRAPHY, "fill_value": [1, 2]}, "3 chan"),
        (lambda x: fn.experimental.remap(x, x, x), {}, "`mapx` must be float32, and is uint8"),
        (lambda x: fn.rotate(x[:0], angle=1, size=[2, 2]), {}, "from an empty input"),
        (fn.jitter, {"nDegree": -1}, "must not be negative"),
    ],
)
def test_errors(operator, options, text):
    with pytest.raises((RuntimeError, ValueError), match=text):
        apply(partial(operator, **options), [noise((4, 5, 3))])
