"""Batches of seeded noise, and their exact comparison."""

import numpy as np


def noise(shapes, dtype=np.uint8, seed=0):
    """No element is 0, so that none is taken for padding."""
    rng = np.random.default_rng(seed)
    return [rng.integers(1, 120, shape).astype(dtype) for shape in shapes]


def assert_samples(found, expected):
    for sample, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(sample, wanted, strict=True)
