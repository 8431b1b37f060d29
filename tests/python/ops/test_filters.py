"""The neighbourhood filters, against SciPy."""

import numpy as np
import pytest
from scipy import ndimage

from headrace import fn, types
from helpers import apply

BORDERS = {
    "reflect_101": "mirror",
    "reflect_1001": "reflect",
    "wrap": "wrap",
    "clamp": "nearest",
    "constant": "constant",
}
MASK_BORDERS = {
    "constant": "constant",
    "replicate": "nearest",
    "reflect": "reflect",
    "reflect_101": "mirror",
    "wrap": "wrap",
}
# One pixel, no pixel, less than a vector, and more than a tile of the GPU in both directions.
IMAGES = [(1, 1, 3), (0, 4, 3), (3, 2, 3), (19, 187, 3)]


def noise(shapes, dtype=np.float32):
    rng = np.random.default_rng(5)
    low = 0 if np.dtype(dtype).kind == "u" else -100
    return [rng.uniform(low, low + 227, shape).astype(dtype) for shape in shapes]


def assert_rounds_to(found, exact, dtype):
    assert (found.shape, found.dtype) == (exact.shape, dtype)
    if np.dtype(dtype).kind == "f":
        scale = np.abs(exact).max(initial=1)
        np.testing.assert_allclose(found, exact, atol=scale * max(1e-5, np.finfo(dtype).eps))
    else:
        limits = np.iinfo(dtype)
        np.testing.assert_allclose(found, exact.clip(limits.min, limits.max), rtol=0, atol=0.501)


def blurred(sample, layout, sigmas):
    result = sample.astype(np.float64)
    axes = [i for i, letter in enumerate(layout) if letter not in "FC"]
    for axis, sigma in zip(axes, np.broadcast_to(sigmas, len(axes)), strict=True):
        radius = int(np.ceil(3 * sigma))
        result = ndimage.gaussian_filter1d(result, sigma, axis, mode="mirror", radius=radius)
    return result


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float16, np.float32, np.int64])
def test_gaussian_blur_of_images(device, dtype):
    batch = noise(IMAGES, dtype)
    found = apply(lambda x: fn.gaussian_blur(x, sigma=[0.7, 2]), batch, device=device, layout="HWC")
    for result, sample in zip(found, batch, strict=True):
        assert_rounds_to(result, blurred(sample, "HWC", [0.7, 2]), dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize(
    ("layout", "shape", "sigmas"),
    [
        ("W", (1100,), 1.5),
        ("CHW", (2, 9, 20), 1.0),
        ("HWC", (5, 6, 40), 1.0),  # too many channels for a tile
        ("HW", (7, 30), [9.0, 90.0]),  # too wide for one, and mirrored many times
        ("DHWC", (18, 5, 9, 2), [1.5, 0.5, 1.0]),
        ("FCDHW", (2, 2, 3, 17, 8), 0.8),
    ],
)
def test_gaussian_blur_of_each_layout(device, layout, shape, sigmas, dtype):
    batch = noise([shape, shape], dtype)
    found = apply(lambda x: fn.gaussian_blur(x, sigma=sigmas), batch, device=device, layout=layout)
    for result, sample in zip(found, batch, strict=True):
        assert_rounds_to(result, blurred(sample, layout, sigmas), dtype)


@pytest.mark.parametrize("layout", ["FHWC", "FCHW", "CFHW"])
def test_gaussian_blur_takes_a_sigma_for_each_frame(device, layout):
    sigmas, (video,) = np.float32([0.5, 1, 2]), noise([(3, 3, 8, 3)])
    (found,) = apply(
        lambda x, s: fn.gaussian_blur(x, sigma=fn.per_frame(s)),
        [video],
        [sigmas],
        device=device,
        layout=layout,
    )
    for frame, sigma in enumerate(sigmas):
        pair = (v.take(frame, layout.index("F")) for v in (found, blurred(video, layout, sigma)))
        assert_rounds_to(*pair, np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_gaussian_blur_of_a_ragged_batch_with_a_sigma_for_each_sample(device, seed):
    rng = np.random.default_rng(seed)
    batch = noise(rng.integers(1, [20, 200, 6], (5, 3)).tolist(), np.uint8)
    sigmas = list(np.exp(rng.uniform(-2, 3, (5, 2))).astype(np.float32))
    found = apply(
        lambda x, s: fn.gaussian_blur(x, sigma=s), batch, sigmas, device=device, layout="HWC"
    )
    for result, sample, sigma in zip(found, batch, sigmas, strict=True):
        assert_rounds_to(result, blurred(sample, "HWC", sigma.astype(float)), np.uint8)


@pytest.mark.parametrize("size", [3, 5, 9])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_normalized_laplacian_of_a_parabola_is_its_curvature(device, rank, size):
    parabola = sum((i + 1) * x**2 for i, x in enumerate(np.indices([11] * rank))).astype(np.int16)
    (found,) = apply(
        lambda x: fn.laplacian(x, window_size=size, normalized_kernel=True, dtype=types.FLOAT),
        [parabola],
        device=device,
    )
    np.testing.assert_allclose(found[(slice(4, -4),) * rank], rank * (rank + 1), atol=1e-2)


@pytest.mark.parametrize("shape", [(20, 33), (4, 5, 6)])
def test_laplacian_without_smoothing(device, shape):
    batch = noise([shape])
    (found,) = apply(lambda x: fn.laplacian(x, smoothing_size=1), batch, device=device)
    assert_rounds_to(found, ndimage.laplace(batch[0].astype(float), mode="mirror"), np.float32)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float32])
def test_filter_with_each_border(device, border, dtype):
    batch = noise(IMAGES, dtype)
    filters = [w / 300 for w in noise([(3, 3), (1, 1), (8, 7), (5, 2)])]
    found = apply(
        lambda x, w, fill: fn.experimental.filter(x, w, fill, border=border, anchor=[-1, 0]),
        batch,
        filters,
        [np.array(7, dtype)] * len(batch),
        device=device,
        layout="HWC",
    )
    for result, sample, weights in zip(found, batch, filters, strict=True):
        origin = [0, -(weights.shape[1] // 2), 0]
        exact = ndimage.correlate(
            sample.astype(float), weights[..., None], None, BORDERS[border], 7, origin
        )
        assert_rounds_to(result, exact, dtype)


@pytest.mark.parametrize("mode", ["same", "valid"])
def test_filter_of_volumes(device, mode):
    volume, weights = noise([(2, 5, 18, 9), (3, 5, 3)])
    (found,) = apply(
        lambda x, w: fn.experimental.filter(x, w, mode=mode, border="constant"),
        [volume],
        [weights],
        device=device,
        layout="CDHW",
    )
    exact = ndimage.correlate(volume.astype(float), weights[None], mode="constant")
    assert_rounds_to(found, exact if mode == "same" else exact[:, 1:-1, 2:-2, 1:-1], np.float32)


def test_filter_takes_weights_for_each_frame_and_rounds_halves_up(device):
    video = np.tile(np.arange(256, dtype=np.uint8), (3, 1, 1))
    (found,) = apply(
        lambda x, w: fn.experimental.filter(x, fn.per_frame(w)),
        [video],
        [np.float32([0.5, 1e30, np.nan]).reshape(3, 1, 1)],
        device=device,
        layout="FHW",
    )
    assert found[:, 0].tolist() == [
        [(i + 1) // 2 for i in range(256)],
        [0] + [255] * 255,
        [0] * 256,
    ]


@pytest.mark.parametrize("border", MASK_BORDERS)
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("name", ["dilate", "erode"])
def test_morphology(device, name, dtype, border):
    batch, sizes = noise(IMAGES, dtype), np.int32([[3, 3], [1, 1], [2, 5], [9, 6]])
    operator = getattr(fn.experimental, name)
    found = apply(
        lambda x, size: operator(x, mask_size=size, anchor=[0, -1], border_mode=border),
        batch,
        list(sizes),
        device=device,
        layout="HWC",
    )
    reference, never = ndimage.maximum_filter, -1e3
    if name == "erode":
        reference, never = ndimage.minimum_filter, 1e3
    for result, sample, (width, height) in zip(found, batch, sizes, strict=True):
        options = {"mode": MASK_BORDERS[border], "cval": never, "origin": [0, -(width // 2), 0]}
        exact = reference(sample.astype(float), (height, width, 1), **options)
        np.testing.assert_array_equal(result, exact.astype(dtype), strict=True)


def test_iterations_repeat_the_dilation(device):
    def dilate(x, iterations=1):
        return fn.experimental.dilate(x, mask_size=[2, 3], iterations=iterations)

    def run(graph):
        return apply(graph, batch, device=device)[0]

    batch = noise([(20, 30)], np.uint8)
    np.testing.assert_array_equal(run(lambda x: dilate(x, 2)), run(lambda x: dilate(dilate(x))))
    np.testing.assert_array_equal(run(lambda x: dilate(x, 0)), batch[0])
    assert run(lambda x: dilate(x, 2**31 - 1))[0, -1] == batch[0].max()


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("size", [(3, 3), (5, 5), (1, 9), (7, 3), (17, 17)])
def test_median_blur(device, size, dtype):
    batch = noise([*IMAGES[:3], (17, 45, 3) if size[0] < 17 else (9, 8, 3)], dtype)
    if dtype == np.float32:
        batch[-1][:4], batch[-1][-4:] = -np.inf, np.inf
    found = apply(
        lambda x: fn.experimental.median_blur(x, window_size=size),
        batch,
        device=device,
        layout="HWC",
    )
    for result, sample in zip(found, batch, strict=True):
        exact = ndimage.median_filter(sample, (size[1], size[0], 1), mode="nearest")
        np.testing.assert_array_equal(result, exact, strict=True)


# Rows of whole words, which have kernels of their own on the GPU. The last is none.
WORD_IMAGES = [(1, 4, 3), (35, 172, 3), (2, 4, 1), (17, 508, 1), (5, 7, 3)]


@pytest.mark.parametrize("size", [3, 5, 7])
def test_small_blurs_of_bytes(device, size):
    batch = noise(WORD_IMAGES, np.uint8)
    found = apply(
        lambda x: fn.gaussian_blur(x, sigma=[0.8, 1.3], window_size=size),
        batch,
        device=device,
        layout="HWC",
    )
    for result, sample in zip(found, batch, strict=True):
        options = {"mode": "mirror", "radius": size // 2, "axes": (0, 1)}
        exact = ndimage.gaussian_filter(sample.astype(float), [0.8, 1.3], **options)
        assert_rounds_to(result, exact, np.uint8)


@pytest.mark.parametrize("border", BORDERS)
def test_3x3_filter_of_bytes(device, border):
    batch, weights = noise(WORD_IMAGES, np.uint8), noise([(3, 3)])[0] / 100
    found = apply(
        lambda x: fn.experimental.filter(x, weights, border=border),
        batch,
        device=device,
        layout="HWC",
    )
    for result, sample in zip(found, batch, strict=True):
        exact = ndimage.correlate(sample.astype(float), weights[..., None], mode=BORDERS[border])
        assert_rounds_to(result, exact, np.uint8)


@pytest.mark.parametrize("name", ["dilate", "erode"])
def test_3x3_morphology_of_bytes(device, name):
    batch = noise(WORD_IMAGES, np.uint8)
    found = apply(getattr(fn.experimental, name), batch, device=device, layout="HWC")
    reference = ndimage.maximum_filter if name == "dilate" else ndimage.minimum_filter
    for result, sample in zip(found, batch, strict=True):
        np.testing.assert_array_equal(result, reference(sample, (3, 3, 1), mode="nearest"))


ONES = np.ones((3, 3), np.float32)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (fn.gaussian_blur, "needs a `sigma` or a `window_size`"),
        (lambda x: fn.gaussian_blur(x, sigma=float("nan")), "`sigma` must be finite"),
        (lambda x: fn.gaussian_blur(x, sigma=1e30), "needs a window of more than 32767"),
        (lambda x: fn.gaussian_blur(x, window_size=4), "`window_size` must be odd"),
        (lambda x: fn.gaussian_blur(x, sigma=[1, 2, 3]), "each of the 2 spatial axes, got 3"),
        (lambda x: fn.laplacian(fn.reshape(x, layout="HCW")), "1 to 3 spatial axes.*got HCW"),
        (lambda x: fn.laplacian(x, smoothing_size=-1), "`smoothing_size` must be odd"),
        (lambda x: fn.laplacian(x, scale=2, normalized_kernel=True), "`scale` cannot be given"),
        (lambda x: fn.experimental.filter(x, ONES, mode="valid"), "3x3 does not fit"),
        (lambda x: fn.experimental.filter(x, ONES[0]), "has 2 spatial axes"),
        (lambda x: fn.experimental.filter(x, ONES, anchor=3), "`anchor` must be -1 or lie inside"),
        (lambda x: fn.experimental.filter(x, ONES, border="edge"), "`border` must be"),
        (lambda x: fn.experimental.erode(x, mask_size=0), "`mask_size` must be at least 1"),
        (lambda x: fn.experimental.median_blur(x, window_size=-3), "`window_size` must be odd"),
        (lambda x: fn.experimental.dilate(fn.cast(x, dtype=types.INT32)), "got int32"),
    ],
)
def test_errors(graph, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        apply(graph, noise([(2, 5, 3)]), layout="HWC")
