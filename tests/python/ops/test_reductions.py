"""reductions.* and normalize, against NumPy in double precision."""

import itertools

import numpy as np
import pytest

from headrace import fn, types
from helpers import apply

REFERENCES = {
    "sum": np.sum,
    "mean": np.mean,
    "min": np.min,
    "max": np.max,
    "mean_square": lambda x, axes: np.mean(x * x, axes),
    "rms": lambda x, axes: np.sqrt(np.mean(x * x, axes)),
}


def noise(shape, dtype=np.float32, seed=0):
    rng = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return np.asarray(rng.normal(3, 2, shape), dtype)


def subsets(rank):
    return [c for size in range(rank + 1) for c in itertools.combinations(range(rank), size)]


@pytest.mark.parametrize("name", REFERENCES)
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
def test_reduces_along_any_axes(device, name, dtype):
    batch = [noise(shape, dtype) for shape in [(1, 1, 1), (5, 37, 3), (35, 2, 67)]]
    for axes in subsets(3):
        outputs = apply(
            lambda x, a=axes: getattr(fn.reductions, name)(x, axes=a), batch, device=device
        )
        for output, data in zip(outputs, batch, strict=True):
            expected = REFERENCES[name](data.astype(np.float64), axes)
            assert output.shape == expected.shape
            np.testing.assert_allclose(output, expected, 2e-6, 1e-5)


def test_random_shapes(device):
    rng = np.random.default_rng(1)
    for rank in [1, 2, 4, 5, 6, 8, 8]:
        axes = tuple(np.flatnonzero(rng.random(rank) < 0.5).tolist()) if rank < 8 else (1, 3, 5, 7)
        batch = [noise(rng.integers(1, 3 + 2000 ** (1 / rank), rank), np.uint8) for _ in range(3)]
        outputs = apply(lambda x, a=axes: fn.reductions.sum(x, axes=a), batch, device=device)
        for output, data in zip(outputs, batch, strict=True):
            np.testing.assert_array_equal(output, data.sum(axes, np.uint64), strict=True)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("name", ["sum", "min", "max"])
def test_integers_are_exact(device, name, dtype):
    batch = [noise(size, dtype) for size in (1, 7, 1000)]
    outputs = apply(getattr(fn.reductions, name), batch, device=device)
    for output, data in zip(outputs, batch, strict=True):
        np.testing.assert_array_equal(output, REFERENCES[name](data), strict=True)


def test_result_types(device):
    def one(name, data, **options):
        return apply(lambda x: getattr(fn.reductions, name)(x, **options), [data], device=device)[0]

    assert one("sum", np.uint8([200, 200]), dtype=types.UINT8) == 144
    assert one("mean", np.int32([-2, -3]), dtype=types.INT32) == -3
    assert one("sum", np.float32([200, 200]), dtype=types.UINT8) == 255
    assert one("sum", np.array([True, False, True])) == 2
    assert one("sum", np.float16([60000, 60000])) == 120000


def test_long_sums_stay_accurate(device):
    (mean,) = apply(fn.reductions.mean, [np.full(300_001, 0.1, np.float32)], device=device)
    assert mean == np.float32(0.1)


def test_empty_samples_and_nan(device):
    batch = [np.zeros((0, 2), np.float32), np.zeros((2, 0), np.float32), noise((99, 2))]
    batch[2][::3] = np.nan
    sums = apply(lambda x: fn.reductions.sum(x, axes=0), batch, device=device)
    assert [total.tolist() for total in sums[:2]] == [[0, 0], []]
    assert np.isnan(sums[2]).all()
    highest = apply(fn.reductions.max, batch, device=device)
    assert highest == [-np.inf, -np.inf, np.nanmax(batch[2])]


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float32])
@pytest.mark.parametrize("names", ["HW", "C", "H", "HWC"])
def test_variance_and_deviation(device, dtype, names):
    batch = [noise((33, 41, 3), dtype), noise((2, 3, 5), dtype)]
    axes = tuple(map("HWC".index, names))
    for operator, reference in (fn.reductions.variance, np.var), (fn.reductions.std_dev, np.std):

        def graph(x, operator=operator):
            mean = fn.reductions.mean(x, axis_names=names)
            return operator(x, mean, axis_names=names, ddof=1, keep_dims=True)

        for output, data in zip(
            apply(graph, batch, device=device, layout="HWC"), batch, strict=True
        ):
            expected = reference(data.astype(np.float64), axes, ddof=1, keepdims=True)
            np.testing.assert_allclose(output, expected, 1e-5)


def test_variance_about_one_value(device):
    data = noise((40, 70))
    (output,) = apply(
        lambda x: fn.reductions.variance(x, fn.reductions.mean(x), axes=0), [data], device=device
    )
    np.testing.assert_allclose(output, ((data - data.mean()) ** 2).mean(0), 1e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("axes", subsets(3)[1:])
def test_normalize(device, dtype, axes):
    batch = [noise(shape, dtype) for shape in [(3, 5, 7), (23, 37, 3), (4, 3, 131)]]
    outputs = apply(
        lambda x: fn.normalize(x, axes=axes, ddof=1, epsilon=0.5, scale=2, shift=1),
        batch,
        device=device,
    )
    for output, data in zip(outputs, batch, strict=True):
        deviation = np.sqrt(data.var(axes, np.float64, ddof=1, keepdims=True) + 0.5)
        expected = 2 * (data - data.mean(axes, np.float64, keepdims=True)) / deviation + 1
        np.testing.assert_allclose(output, expected, atol=1e-4)


def test_normalize_over_the_batch(device):
    batch = [noise((size, 5), seed=size) + size for size in (3, 0, 70, 1)]
    outputs = apply(lambda x: fn.normalize(x, axes=0, batch=True), batch, device=device)
    joined = np.concatenate(batch).astype(np.float64)
    expected = (joined - joined.mean(0)) / joined.std(0)
    np.testing.assert_allclose(np.concatenate(outputs), expected, atol=1e-5)


def test_normalize_with_given_statistics(device):
    data, mean, stddev = noise((6, 50, 3)), np.float32([1, 2, 3]), noise((6, 1, 1)) + 9
    for options, expected in [
        ({"mean": mean, "stddev": stddev}, (data - mean) / stddev),
        ({"mean": mean}, (data - mean) / np.sqrt(((data - mean) ** 2).mean((0, 1)))),
        ({"stddev": 2.0, "epsilon": 5.0, "axes": 1}, (data - data.mean(1, keepdims=True)) / 3),
    ]:
        (output,) = apply(lambda x, o=options: fn.normalize(x, **o), [data], device=device)
        np.testing.assert_allclose(output, expected, atol=1e-5)


def test_normalize_maps_a_constant_to_shift(device):
    batch = [np.full(size, -13.8155, np.float32) for size in (0, 1, 7, 1001)]
    outputs = apply(lambda x: fn.normalize(x, shift=9, dtype=types.UINT8), batch, device=device)
    for output, data in zip(outputs, batch, strict=True):
        np.testing.assert_array_equal(output, np.full(data.shape, 9, np.uint8), strict=True)


@pytest.mark.parametrize(
    ("graph", "text"),
    [
        (lambda x: fn.reductions.sum(x, axes=2), "`axes` has 2, which is out of range"),
        (lambda x: fn.reductions.sum(x, axes=[1, -1]), "`axes` names axis 1 twice"),
        (lambda x: fn.reductions.min(x, axis_names="H"), '`axis_names` has "H"'),
        (lambda x: fn.reductions.variance(x, x, axes=0), "input `mean` has shape 2x3"),
        (lambda x: fn.normalize(x, axes=0, batch=True), "has shapes 2x3 and 2x4"),
        (lambda x: fn.normalize(x, mean=np.float32([1, 2])), "`mean` has shape 2, which"),
        (lambda x: fn.normalize(x, epsilon=-1), "`epsilon` must be 0 or more"),
    ],
)
def test_errors(device, graph, text):
    with pytest.raises((RuntimeError, ValueError), match=text):
        apply(graph, [noise((2, 3)), noise((2, 4))], device=device)
