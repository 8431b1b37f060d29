"""crop and crop_mirror_normalize, against NumPy and values recorded from DALI."""

import numpy as np
import pytest

from headrace import fn, types
from helpers import apply, run_graph, samples_of

MEAN, STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]


def images(*shapes):
    random = np.random.default_rng(0)
    return [random.integers(0, 256, shape, np.uint8) for shape in shapes]


@pytest.mark.parametrize(
    "layout", ["HWC", "CHW", "DHWC", "CDHW", "FHWC", "FCHW", "CFHW", "FDHWC", "FCDHW", "CFDHW"]
)
def test_crops_every_layout(device, layout):
    sizes = {"F": 5, "D": 6, "H": 9, "W": 12, "C": 3}
    (data,) = images([sizes[axis] for axis in layout])
    window = {"D" if "D" in layout else "F": slice(0, 2), "H": slice(3, 7), "W": slice(5, 12)}
    (output,) = run_graph(
        lambda x: fn.crop(x, crop=(2, 4, 7), crop_pos_x=1.0, crop_pos_z=0.0),
        [data],
        device=device,
        layout=layout,
    )
    assert output.layout() == layout
    expected = data[tuple(window.get(axis, slice(None)) for axis in layout)]
    np.testing.assert_array_equal(samples_of(output)[0], expected)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"crop": (1, 4)}, [2, 3, 4, 5]),
        ({"crop": (1, 4), "rounding": "truncate"}, [1, 2, 3, 4]),
        ({"crop_h": 1, "crop_w": 2.9}, [3, 4]),
        ({"crop": (1, 0)}, [1, 2, 3, 4, 5]),
        ({}, [1, 2, 3, 4, 5]),
        ({"crop": (1, 8), "out_of_bounds_policy": "trim_to_shape"}, [1, 2, 3, 4, 5]),
        ({"crop": (1, 8), "out_of_bounds_policy": "pad"}, [0, 0, 1, 2, 3, 4, 5, 0]),
        (
            {"crop": (1, 6), "out_of_bounds_policy": "pad", "fill_values": 300},
            [255, 1, 2, 3, 4, 5],
        ),
    ],
)
def test_places_the_window(device, arguments, expected):
    row = np.arange(1, 6, dtype=np.uint8).reshape(1, 5, 1)
    (output,) = apply(lambda x: fn.crop(x, **arguments), [row], device=device)
    assert output.ravel().tolist() == expected


def test_window_may_differ_by_sample(device):
    batch = images((20, 30, 3), (11, 7, 3))
    outputs = apply(
        lambda x, size, y: fn.crop(x, crop=size, crop_pos_y=y, output_dtype=types.FLOAT),
        batch,
        [np.float32([10, 10]), np.float32([5, 3])],
        [np.float32(0), np.float32(1)],
        device=device,
    )
    assert outputs[0].dtype == np.float32
    np.testing.assert_array_equal(outputs[0], batch[0][:10, 10:20])
    np.testing.assert_array_equal(outputs[1], batch[1][6:, 2:5])


def test_pads_by_channel_even_around_nothing(device):
    batch = images((2, 4, 3), (0, 4, 3))
    outputs = apply(
        lambda x: fn.crop(x, crop=(6, 6), out_of_bounds_policy="pad", fill_values=[7, 8, 9]),
        batch,
        device=device,
    )
    expected = np.tile(np.uint8([7, 8, 9]), (6, 6, 1))
    np.testing.assert_array_equal(outputs[1], expected)
    expected[2:4, 1:5] = batch[0]
    np.testing.assert_array_equal(outputs[0], expected)


@pytest.mark.parametrize("pad_output", [False, True])
@pytest.mark.parametrize("layout", ["CHW", "HWC"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(types.FLOAT, 1e-6), (types.FLOAT16, 2e-3)])
def test_normalizes(device, dtype, tolerance, layout, pad_output):
    batch = images((40, 71, 3), (32, 51, 3))
    outputs = apply(
        lambda x, mirror: fn.crop_mirror_normalize(
            x,
            crop=(32, 51),
            mirror=mirror,
            mean=MEAN,
            std=STD,
            dtype=dtype,
            output_layout=layout,
            pad_output=pad_output,
        ),
        batch,
        [np.int32(1), np.int32(0)],
        device=device,
    )
    for output, window in zip(outputs, [batch[0][4:36, 60:9:-1], batch[1]], strict=True):
        expected = np.pad((window - np.array(MEAN)) / STD, [(0, 0), (0, 0), (0, int(pad_output))])
        expected = expected.transpose(["HWC".index(axis) for axis in layout])
        np.testing.assert_allclose(output, expected, atol=tolerance)


def test_normalizes_videos_with_values_by_sample(device):
    batch = images((2, 5, 6, 3), (3, 4, 9, 3))
    means = [np.float32([1, 2, 3]), np.float32([100, 50, 0])]
    outputs = apply(
        lambda x, mean: fn.crop_mirror_normalize(
            x, mean=mean, std=4, scale=8, shift=-5, dtype=types.INT8, output_layout="FCHW"
        ),
        batch,
        means,
        device=device,
        layout="FHWC",
    )
    for output, video, mean in zip(outputs, batch, means, strict=True):
        expected = np.clip(2 * (video - mean) - 5, -128, 127).transpose(0, 3, 1, 2)
        np.testing.assert_array_equal(output, expected)


def test_mirrors_the_padding_and_does_not_normalize_it(device):
    (output,) = apply(
        lambda x: fn.crop_mirror_normalize(
            x,
            crop=(1, 2),
            crop_pos_x=0.0,
            mirror=1,
            mean=1,
            out_of_bounds_policy="pad",
            fill_values=[6, 7, 8, 9],
            pad_output=True,
            output_layout="",
            image_type=types.RGB,
        ),
        [np.uint8([[[1, 2, 3]]])],
        device=device,
    )
    assert output.tolist() == [[[6, 7, 8, 9], [0, 1, 2, 9]]]


def test_empty_samples_stay_empty(device):
    outputs = apply(
        lambda x: fn.crop_mirror_normalize(x, mirror=1, mean=MEAN),
        images((0, 5, 3), (2, 0, 3), (1, 1, 3)),
        device=device,
    )
    assert [output.shape for output in outputs] == [(3, 0, 5), (3, 2, 0), (3, 1, 1)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"crop": (8, 2)}, r"window 8x2x3 is out of bounds for an input of shape 4x6x3.*\[-2, 6\)"),
        ({"crop": [2]}, "`crop` must have 2 or 3 values, and has 1"),
        ({"crop": (2, 2), "crop_w": 2}, "either `crop` or"),
        ({"crop": (2, float("nan"))}, "size of the crop is nan"),
        ({"crop": (2, 1e30)}, r"size of the crop is 1e\+30"),
        ({"crop": (1e12, 1e12), "out_of_bounds_policy": "pad"}, "cannot fit in memory"),
        ({"crop": (2, 2), "crop_pos_x": 1.5}, "`crop_pos_x` is 1.5"),
        ({"crop": (2, 2), "crop_pos_y": float("nan")}, "`crop_pos_y` is nan"),
        ({"rounding": "up"}, '`rounding` is "up"'),
        ({"out_of_bounds_policy": "tile"}, '`out_of_bounds_policy` is "tile"'),
        ({"out_of_bounds_policy": "pad", "fill_values": [1, 2]}, "has 2 values for 3 channels"),
    ],
)
@pytest.mark.parametrize("operator", ["crop", "crop_mirror_normalize"])
def test_bad_window(operator, arguments, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        apply(lambda x: getattr(fn, operator)(x, **arguments), images((4, 6, 3)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mean": [1, 2]}, "`mean` has 2 values for 3 channels"),
        ({"std": []}, "`std` has 0 values for 3 channels"),
        ({"std": [1, 0, 1]}, "cannot divide by `std` of 0"),
        ({"output_layout": "FCHW"}, "not a permutation of the input's layout HWC"),
    ],
)
def test_bad_normalization(arguments, message):
    with pytest.raises(RuntimeError, match=message):
        apply(lambda x: fn.crop_mirror_normalize(x, **arguments), images((4, 6, 3)))
