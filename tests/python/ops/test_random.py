"""random.uniform and random.coin_flip. Seeds are fixed, so the statistical tests cannot flake."""

import numpy as np
import pytest
from scipy import stats

from headrace import fn, types
from helpers import apply, run_graph, samples_of

UNLIKELY = 1e-3


def draw(operator, device="cpu", batch_size=4, **arguments):
    return np.array(apply(lambda: operator(device=device, **arguments), batch_size=batch_size))


def test_defaults_are_scalars_of_dalis_types(device):
    numbers = draw(fn.random.uniform, device, batch_size=2000)
    assert (numbers.dtype, numbers.shape) == (np.float32, (2000,))
    assert stats.kstest(numbers, stats.uniform(-1, 2).cdf).pvalue > UNLIKELY

    flips = draw(fn.random.coin_flip, device, batch_size=2000)
    assert (flips.dtype, flips.shape) == (np.int32, (2000,))
    assert set(flips) == {0, 1}
    assert stats.binomtest(flips.sum(), 2000).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", [types.FLOAT, types.FLOAT64])
def test_elements_are_uniform_and_independent(device, dtype):
    numbers = draw(fn.random.uniform, device, range=(3, 10), shape=[50_000], dtype=dtype)
    assert stats.kstest(numbers.ravel(), stats.uniform(3, 7).cdf).pvalue > UNLIKELY
    assert stats.pearsonr(numbers[0, 1:], numbers[0, :-1])[1] > UNLIKELY
    assert stats.pearsonr(numbers[0], numbers[1])[1] > UNLIKELY


def test_a_range_excludes_its_upper_end_even_after_rounding(device):
    numbers = draw(fn.random.uniform, device, range=(2.0**23, 2.0**23 + 4), shape=[5000])
    values, counts = np.unique(numbers, return_counts=True)
    assert (values - 2**23).tolist() == [0, 1, 2, 3]
    assert stats.chisquare(counts).pvalue > UNLIKELY


def test_ranges_may_be_a_point_or_all_of_float32(device):
    assert draw(fn.random.uniform, device, range=(2, 2)).tolist() == [2] * 4
    numbers = draw(fn.random.uniform, device, range=(-3e38, 3e38), shape=[1000]).ravel()
    assert stats.kstest(numbers / 3e38, stats.uniform(-1, 2).cdf).pvalue > UNLIKELY


def test_integers_are_rounded_and_clamped_as_in_dali(device):
    numbers = draw(fn.random.uniform, device, range=(-1, 3), shape=[8000], dtype=types.UINT8)
    assert numbers.dtype == np.uint8
    expected = np.array([3, 2, 2, 1]) * numbers.size / 8
    assert stats.chisquare(np.bincount(numbers.ravel()), expected).pvalue > UNLIKELY


def test_values_are_equally_likely(device):
    numbers = draw(fn.random.uniform, device, values=[1, 2.5, 300], shape=[5000])
    values, counts = np.unique(numbers, return_counts=True)
    assert values.tolist() == [1, 2.5, 300]
    assert stats.chisquare(counts).pvalue > UNLIKELY


def test_values_win_over_a_range_with_a_warning():
    with pytest.warns(Warning, match="both `values` and `range`"):
        assert draw(fn.random.uniform, values=[7], range=(0, 1)).tolist() == [7] * 4


@pytest.mark.parametrize(("probability", "chance"), [(-1, 0), (0, 0), (0.1, 0.1), (1, 1), (2, 1)])
def test_probability(device, probability, chance):
    flips = draw(
        fn.random.coin_flip, device, probability=probability, shape=[9000], dtype=types.BOOL
    )
    assert flips.dtype == bool
    assert stats.binomtest(flips.sum(), flips.size, chance).pvalue > UNLIKELY


def test_arguments_may_differ_for_each_sample(device):
    def graph(shape, pair, probability):
        return (
            fn.random.uniform(shape=shape, range=pair, device=device),
            fn.random.uniform(shape=shape, values=pair, device=device),
            fn.random.coin_flip(shape=shape, probability=probability, device=device),
        )

    shapes = np.int32([[9, 8], [0, 3], [1, 70]])
    pairs = np.float32([[0, 1], [2, 3], [-9, -5]])
    outputs = run_graph(graph, list(shapes), list(pairs), list(np.float32([[0], [0.5], [1]])))
    ranged, chosen, flips = map(samples_of, outputs)
    for i, (low, high) in enumerate(pairs):
        assert ranged[i].shape == chosen[i].shape == flips[i].shape == tuple(shapes[i])
        assert ((low <= ranged[i]) & (ranged[i] < high)).all()
    assert [set(sample.ravel()) for sample in chosen] == [{0, 1}, set(), {-9, -5}]
    assert [set(sample.ravel()) for sample in flips] == [{0}, set(), {1}]


@pytest.mark.parametrize("operator", [fn.random.uniform, fn.random.coin_flip])
def test_the_shape_may_come_from_an_input(device, operator):
    inputs = [np.zeros((2, 3), np.uint8), np.zeros((5, 1), np.uint8)]
    assert [sample.shape for sample in apply(operator, inputs, device=device)] == [(2, 3), (5, 1)]


def test_a_seed_fixes_the_numbers_under_either_name_and_on_either_device(device):
    def numbers(pipeline_seed):
        def graph():
            return (
                fn.random.uniform(shape=[999], seed=3),
                fn.uniform(shape=[999], seed=3, device=device),
                fn.random.uniform(shape=[999]),
                fn.random.uniform(shape=[999]),
            )

        return [np.array(samples_of(x)).tolist() for x in run_graph(graph, seed=pipeline_seed)]

    first, second = numbers(1), numbers(2)
    assert first[0] == first[1] == second[0]
    assert first[3] != first[2] != second[2]
    assert numbers(1) == first


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda: fn.random.uniform(range=[2, 1]), r"smaller first, got \[2, 1\]"),
        (lambda: fn.random.uniform(range=[0, np.inf]), "finite"),
        (lambda: fn.random.uniform(range=[1, 2, 3]), "2 values, got 3"),
        (lambda: fn.random.uniform(values=[]), "`values` is empty"),
        (lambda: fn.random.uniform(shape=[-1]), "negative"),
        (lambda: fn.random.uniform(dtype=types.BOOL), "cannot be bool"),
        (lambda: fn.random.uniform(fn.random.uniform(), shape=[2]), "`shape` cannot"),
        (lambda: fn.random.coin_flip(probability=np.nan), "not a number"),
    ],
)
def test_bad_arguments(graph, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        apply(graph)
