"""lookup_table, and equalize, which builds its tables from the image."""

import numpy as np
import pytest

from headrace import fn, types
from helpers import apply

OUTPUTS = {
    "uint8": types.UINT8,
    "float16": types.FLOAT16,
    "float32": types.FLOAT,
    "int64": types.INT64,
}


@pytest.mark.parametrize("out", OUTPUTS)
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "int32", "int64", "uint64"])
def test_lookup_table(device, dtype, out):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    keys = [*rng.integers(0, 300, 600).tolist(), 65535]
    values = rng.integers(0, 256, len(keys)).tolist()
    shapes = [(0,), (1,), (33,), (13001 if dtype == "uint8" else 1100,)]
    batch = [rng.integers(-40, 340, shape).astype(dtype) for shape in shapes]
    batch.append(np.array([limits.min, limits.max], dtype))
    options = {"keys": keys, "values": values, "default_value": 7, "dtype": OUTPUTS[out]}
    table = dict(zip(keys, values, strict=True))
    found = apply(lambda x: fn.lookup_table(x, **options), batch, device=device)
    for result, x in zip(found, batch, strict=True):
        assert result.dtype == out
        assert result.tolist() == [table.get(key, 7) for key in x.tolist()]


def equalized(plane):
    levels, places, counts = np.unique(plane, return_inverse=True, return_counts=True)
    if len(levels) < 2:
        return plane
    above_darkest = np.float32(counts.cumsum() - counts[0])
    return np.rint(above_darkest * (np.float32(255) / above_darkest[-1]))[places].reshape(
        plane.shape
    )


@pytest.mark.parametrize("channels", [1, 2, 3, 5])
def test_equalize(device, channels):
    rng = np.random.default_rng(1)
    sizes = [(0, 3), (1, 1), (7, 5), (151, 149)]
    batch = [np.uint8(rng.beta(2, np.arange(channels) + 1, (*s, channels)) * 256) for s in sizes]
    batch.append(np.full((9, 9, channels), 77, np.uint8))
    for result, x in zip(apply(fn.experimental.equalize, batch, device=device), batch, strict=True):
        expected = np.stack([equalized(x[..., c]) for c in range(channels)], -1)
        np.testing.assert_array_equal(result, expected)


def test_equalize_takes_each_plane_of_each_frame_alone(device):
    video = np.random.default_rng(2).integers(0, 50, (2, 3, 6, 7), np.uint8)
    (found,) = apply(fn.experimental.equalize, [video], device=device, layout="FCHW")
    np.testing.assert_array_equal(found, [[equalized(plane) for plane in frame] for frame in video])


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (fn.lookup_table, "must have an integer type, got float32"),
        (lambda x: fn.lookup_table(x, keys=[1, 2], values=[1.0]), "2 `keys` but 1 `values`"),
        (lambda x: fn.lookup_table(x, keys=[-1], values=[1.0]), "from 0 to 65535, got -1"),
        (lambda x: fn.experimental.equalize(x), "must be uint8, got float32"),
    ],
)
def test_errors(graph, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        apply(graph, [np.zeros((2, 2), np.float32)])
