"""random.normal, beta and choice, and the noise operators. Seeds are fixed, so nothing flakes."""

import numpy as np
import pytest
from scipy import stats

from headrace import fn, types
from helpers import apply, run_graph

UNLIKELY = 1e-3


def draw(operator, *inputs, batch_size=2, **arguments):
    return np.array(apply(lambda: operator(*inputs, **arguments), batch_size=batch_size))


def follows(numbers, distribution):
    return stats.kstest(numbers.ravel(), distribution.cdf).pvalue > UNLIKELY


@pytest.mark.parametrize("operator", [fn.random.normal, fn.normal_distribution])
def test_normal_defaults_to_standard_scalars(device, operator):
    numbers = draw(operator, device=device, batch_size=500)
    assert (numbers.dtype, numbers.shape) == (np.float32, (500,))
    assert follows(numbers, stats.norm())


@pytest.mark.parametrize("dtype", [types.FLOAT, types.FLOAT64])
def test_normal_elements_are_normal_and_independent(device, dtype):
    options = {"mean": 3.0, "stddev": 2.0, "shape": [200_001], "dtype": dtype, "device": device}
    numbers = (draw(fn.random.normal, **options) - 3) / 2
    assert follows(numbers, stats.norm())
    beyond = int((np.abs(numbers) > 3.5).sum())
    assert stats.binomtest(beyond, numbers.size, 2 * stats.norm.sf(3.5)).pvalue > UNLIKELY
    assert stats.pearsonr(numbers[0], numbers[1])[1] > UNLIKELY
    for lag in (1, 2, 4, 1024):
        for values in (numbers[0], numbers[0] ** 2):
            assert stats.pearsonr(values[lag:], values[:-lag])[1] > UNLIKELY
    angles = np.arctan2(numbers[:, 1::2], numbers[:, :-1:2])
    assert follows(angles, stats.uniform(-np.pi, 2 * np.pi))


def test_normal_takes_its_shape_and_arguments_from_nodes(device):
    shapes, means = [(0, 2), (1, 1), (3, 7)], [1.4, -2.5, 300.0]
    found = apply(
        lambda like, mean: fn.random.normal(like, mean=mean, stddev=0.0, dtype=types.INT8),
        [np.ones(shape, np.uint8) for shape in shapes],
        [np.float32(mean) for mean in means],
        device=device,
    )
    for result, shape, value in zip(found, shapes, [1, -3, 127], strict=True):
        np.testing.assert_array_equal(result, np.full(shape, value, np.int8), strict=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float32, np.float64])
def test_gaussian_noise_adds_the_normal_draws_of_its_seed(device, dtype):
    offset = 2**40 if np.dtype(dtype).itemsize == 8 else 0
    batch = [(np.arange(n) % 256 + offset).astype(dtype) for n in (1, 0, 1030, 2051)]
    options = {"mean": 2.0, "stddev": 9.0, "seed": 7}
    found = apply(lambda x: fn.noise.gaussian(x, **options), batch, device=device)
    draws = apply(lambda x: fn.random.normal(x, **options), batch)
    for result, sample, noise in zip(found, batch, draws, strict=True):
        exact = sample + noise.astype(float)
        assert result.dtype == dtype
        np.testing.assert_allclose(
            result,
            exact.clip(0, 255) if dtype == np.uint8 else exact,
            rtol=0,
            atol=1e-3 if result.dtype.kind == "f" else 0.501,
        )


@pytest.mark.parametrize("rate", [0.05, 1, 12.75, 32, 32.5, 400, 1e9])
def test_shot_noise_counts_follow_poisson(device, rate):
    batch = [np.full(30_000, rate / 4)]
    (found,) = apply(lambda x: fn.noise.shot(x, factor=0.25), batch, device=device)
    counts, poisson = found * 4, stats.poisson(rate)
    np.testing.assert_array_equal(counts, counts.round())
    # Spreading each count over its step of the distribution function makes it uniform.
    jitter = np.random.default_rng(1).random(counts.size)
    assert follows(poisson.cdf(counts - 1) + jitter * poisson.pmf(counts), stats.uniform())


def test_shot_noise_of_odd_values(device):
    values = np.float32([-30, 0, np.nan, np.inf, 1e35])
    found = apply(
        lambda x, factor: fn.noise.shot(x, factor=factor),
        [values, values, values[:0]],
        [np.float32(1), np.float32(0), np.float32(1)],
        device=device,
    )
    np.testing.assert_array_equal(found[0], np.float32([0, 0, 0, np.inf, 1e35]))
    np.testing.assert_array_equal(found[1], values)
    assert found[2].size == 0


@pytest.mark.parametrize(
    ("dtype", "salt", "pepper"),
    [(np.uint8, 255, 0), (np.int16, 32767, -32768), (np.float32, 1, -1), (np.float64, 1, -1)],
)
@pytest.mark.parametrize("layout", ["", "HWC", "CHW", "FCH"])
def test_salt_and_pepper_replaces_whole_pixels(device, layout, dtype, salt, pepper):
    axis = layout.find("C")
    image = np.moveaxis(np.full((3, 61, 71), 7, dtype), 0, axis).copy()
    (batch,) = run_graph(
        lambda x: fn.noise.salt_and_pepper(x, prob=0.4, salt_vs_pepper=0.25),
        [image, image[:0]],
        device=device,
        layout=layout,
    )
    assert batch.layout() == layout
    planes = np.moveaxis(np.array(batch.as_cpu()[0]), axis, 0)
    assert (planes == planes[0]).all()
    counts = [(planes[0] == value).sum() for value in (salt, pepper, 7)]
    assert stats.chisquare(counts, np.array([0.1, 0.3, 0.6]) * 61 * 71).pvalue > UNLIKELY


@pytest.mark.parametrize(("layout", "per_channel"), [("WC", True), ("HW", False)])
def test_salt_and_pepper_of_single_elements(device, layout, per_channel):
    options = {"prob": 1.0, "salt_val": 300.0, "pepper_val": 2.5, "per_channel": per_channel}
    (found,) = apply(
        lambda x: fn.noise.salt_and_pepper(x, **options),
        [np.zeros((2000, 2), np.uint8)],
        device=device,
        layout=layout,
    )
    pairs, counts = np.unique(found, axis=0, return_counts=True)
    assert pairs.tolist() == [[3, 3], [3, 255], [255, 3], [255, 255]]
    assert stats.chisquare(counts).pvalue > UNLIKELY


@pytest.mark.parametrize(("alpha", "beta"), [(1, 1), (0.3, 0.4), (0.5, 3), (40, 7)])
def test_beta(alpha, beta):
    numbers = draw(fn.random.beta, alpha=alpha, beta=beta, shape=[10_000])
    assert numbers.dtype == np.float32
    assert follows(numbers, stats.beta(alpha, beta))


def test_beta_of_tiny_parameters_is_a_coin():
    numbers = draw(fn.random.beta, alpha=3e-30, beta=1e-30, shape=[2000], dtype=types.FLOAT64)
    assert set(numbers.ravel()) == {0, 1}
    assert stats.binomtest(int(numbers.sum()), numbers.size, 0.75).pvalue > UNLIKELY


def test_choice_of_an_integer_and_of_a_weighted_list():
    numbers = draw(fn.random.choice, 5, batch_size=1000)
    assert (numbers.dtype, numbers.shape) == (np.int32, (1000,))
    assert stats.chisquare(np.bincount(numbers, minlength=5)).pvalue > UNLIKELY

    options, chances = [9.0, 0.5, 9.0, 1.5, 2.5, 9.0], [0, 0.1, 0, 0.6, 0.3, 0]
    numbers = draw(fn.random.choice, options, p=chances, shape=[2500])
    values, counts = np.unique(numbers, return_counts=True)
    assert values.tolist() == [0.5, 1.5, 2.5]
    assert stats.chisquare(counts, [500, 3000, 1500]).pvalue > UNLIKELY


def test_choice_keeps_rows_whole():
    rows = np.arange(12, dtype=np.int16).reshape(4, 3)
    found, empty = apply(fn.random.choice, [rows, rows], [np.zeros((5, 9)), np.zeros((0, 1))])
    assert (found.dtype, found.shape, empty.shape) == (np.int16, (5, 9, 3), (0, 1, 3))
    assert np.unique(found.reshape(-1, 3), axis=0).tolist() == rows.tolist()


def test_choice_of_enums_serves_as_an_argument():
    def graph(x):
        kind = fn.random.choice([types.INTERP_NN, types.INTERP_LINEAR])
        return fn.resize(x, size=[1, 4], interp_type=kind)

    found = apply(graph, [np.uint8([[[0], [100]]])] * 20, layout="HWC")
    assert {tuple(row.ravel()) for row in found} == {(0, 0, 100, 100), (0, 25, 75, 100)}


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.random.normal(x, shape=[2]), "`shape` cannot be given together"),
        (lambda x: fn.noise.gaussian(x, stddev=float("nan")), "must be finite, got 0 and nan"),
        (lambda x: fn.noise.gaussian(x > 0), "not bool"),
        (lambda x: fn.noise.shot(x, factor=float("inf")), "`factor` must be finite"),
        (lambda x: fn.noise.salt_and_pepper(x, prob=2.0), "`prob` must be from 0 to 1, got 2"),
        (lambda x: fn.random.beta(x, alpha=0.0), "must be positive and finite"),
        (lambda x: fn.random.beta(x, dtype=types.INT32), "must be a floating-point type"),
        (lambda x: fn.random.choice(x[0]), "a scalar `a` must be an integer"),
        (lambda x: fn.random.choice(x[:0]), "at least one value"),
        (lambda x: fn.random.choice(x, p=[1.0]), "`p` has 1 values, but there are 2"),
        (lambda x: fn.random.choice(x, p=[0.0, 0.0]), "only zeros"),
        (lambda x: fn.random.choice(x, p=[2.0, -1.0]), "not negative, got -1"),
    ],
)
def test_errors(graph, message):
    with pytest.raises(RuntimeError, match=message):
        apply(graph, [np.ones(2, np.float32)])
