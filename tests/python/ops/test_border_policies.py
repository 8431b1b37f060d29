"""The values of `out_of_bounds_policy` that pad an input with its own elements."""

import numpy as np
import pytest

from headrace import errors, fn, types
from helpers import apply

NUMPY_MODES = {"edge": "edge", "reflect": "symmetric", "reflect_101": "reflect", "wrap": "wrap"}


@pytest.mark.parametrize("policy", NUMPY_MODES)
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
def test_random_windows_equal_numpys_padding(device, policy, dtype):
    rng = np.random.default_rng(3)
    for rank in (1, 2, 4):
        samples = [rng.integers(0, 99, rng.integers(1, 6, rank)).astype(dtype) for _ in range(6)]
        starts = [rng.integers(-7, 8, rank, np.int32) for _ in samples]
        shapes = [rng.integers(0, 9, rank, np.int32) for _ in samples]
        starts[0][-1], shapes[0][-1] = 0, samples[0].shape[-1]

        def cut(x, start, shape, rank=rank):
            axes = list(range(rank))
            return fn.slice(x, start=start, shape=shape, axes=axes, out_of_bounds_policy=policy)

        results = apply(cut, samples, starts, shapes, device=device)
        for found, sample, start, shape in zip(results, samples, starts, shapes, strict=True):
            window = tuple(map(slice, start + 16, start + 16 + shape))
            expected = np.pad(sample, 16, NUMPY_MODES[policy])[window]
            np.testing.assert_array_equal(found, expected, strict=True)


def test_a_crop_converts_and_works_between_fused_operators(device):
    image = np.arange(24, dtype=np.uint8).reshape(2, 4, 3)

    def graph(x):
        x = fn.crop(fn.flip(x), crop=[4, 6], out_of_bounds_policy="Wrap", dtype=types.FLOAT16)
        return fn.transpose(x, perm=[2, 0, 1])

    (found,) = apply(graph, [image], device=device, layout="HWC")
    expected = np.pad(image[:, ::-1], [(1, 1), (1, 1), (0, 0)], "wrap").transpose(2, 0, 1)
    np.testing.assert_array_equal(found, expected.astype(np.float16), strict=True)


def test_errors():
    image = np.zeros((0, 2, 3), np.uint8)
    with pytest.raises(errors.Error, match="no elements to pad with"):
        apply(lambda x: fn.crop(x, crop=[2, 2], out_of_bounds_policy="edge"), [image])
    with pytest.raises(ValueError, match='is "wrap", and must be "error", "pad" or "trim_to'):
        apply(lambda x: fn.crop_mirror_normalize(x, out_of_bounds_policy="wrap"), [image])
