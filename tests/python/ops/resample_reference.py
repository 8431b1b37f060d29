"""Resampling by its definition, in float64."""

import numpy as np

from headrace import types

KERNELS = {
    types.INTERP_LINEAR: lambda x: np.maximum(1 - x, 0),
    types.INTERP_TRIANGULAR: lambda x: np.maximum(1 - x, 0),
    types.INTERP_CUBIC: lambda x: np.select(
        [x < 1, x < 2], [np.polyval([1.5, -2.5, 0, 1], x), np.polyval([-0.5, 2.5, -4, 2], x)]
    ),
    types.INTERP_LANCZOS3: lambda x: np.sinc(x) * np.sinc(x / 3) * (x < 3),
}


def weight_matrix(in_size, out_size, start, end, kind, antialias):
    scale = (end - start) / out_size
    centres = start + (np.arange(out_size) + 0.5) * scale
    stretch = max(abs(scale), 1) if antialias else 1
    taps = np.arange(int(min(start, end) - 3 * stretch) - 2, int(max(start, end) + 3 * stretch) + 2)
    if kind == types.INTERP_NN:
        weights = taps == np.floor(centres + 1e-9)[:, None]
    else:
        weights = KERNELS[kind](np.abs(taps + 0.5 - centres[:, None]) / stretch)
    repeat_edges = np.eye(in_size)[np.clip(taps, 0, in_size - 1)]
    return weights / weights.sum(axis=1, keepdims=True) @ repeat_edges


def resample(data, layout, size, start=None, end=None, kind=types.INTERP_LINEAR, antialias=True):
    """`size`, `start` and `end` have one value for each spatial axis."""
    result = data.astype(np.float64)
    for i, axis in enumerate(layout.index(name) for name in "DHW" if name in layout):
        region = (0, data.shape[axis]) if start is None else (start[i], end[i])
        matrix = weight_matrix(data.shape[axis], size[i], *region, kind, antialias)
        result = np.moveaxis(np.tensordot(matrix, result, (1, axis)), 0, axis)
    return result


def assert_matches(actual, expected):
    assert actual.shape == expected.shape
    if actual.dtype.kind == "f":
        tolerance = 1e-5 * np.abs(expected).max()
    else:
        limits = np.iinfo(actual.dtype)
        expected, tolerance = np.clip(expected, limits.min, limits.max), 0.6
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def noise(shape, dtype=np.uint8, seed=0):
    random = np.random.default_rng([seed, *shape])
    if np.dtype(dtype).kind == "f":
        return random.normal(size=shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
