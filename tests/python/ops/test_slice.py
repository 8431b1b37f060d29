"""slice, and the decoders that crop and slice, against NumPy and values recorded from DALI."""

import io

import numpy as np
import pytest
from PIL import Image

from headrace import fn, ops, types
from helpers import apply, run_graph, samples_of

DATA = np.arange(4 * 6 * 3, dtype=np.int16).reshape(4, 6, 3)


@pytest.mark.parametrize(
    ("arguments", "window"),
    [
        ({"start": [1, 0], "shape": [2, 3]}, np.s_[0:3, 1:3]),
        ({"start": 1, "shape": 2}, np.s_[1:3, 1:3]),
        ({"start": [1, 2]}, np.s_[2:, 1:]),
        ({"end": [3, 2], "axis_names": "HC"}, np.s_[:3, :, :2]),
        ({"start": [1], "axes": [-1]}, np.s_[:, :, 1:]),
        ({"start": [1, 2, 1], "axes": []}, np.s_[1:, 2:, 1:]),
        ({"rel_start": [0.25], "rel_shape": [0.25], "axes": [1]}, np.s_[:, 2:3]),
        ({"rel_start": [0.25], "shape": [2], "axes": [1]}, np.s_[:, 2:4]),
        ({"start": [1], "rel_end": [0.75], "axes": [1]}, np.s_[:, 1:5]),
        ({"start": [4], "shape": [0], "axes": [0]}, np.s_[4:]),
        ({"start": [-1, 2], "end": [3, 9], "out_of_bounds_policy": "trim_to_shape"}, np.s_[2:, :3]),
        ({"start": 9, "shape": 2, "out_of_bounds_policy": "trim_to_shape"}, np.s_[:0, :0]),
    ],
)
def test_window_from_arguments(device, arguments, window):
    (output,) = apply(lambda x: fn.slice(x, **arguments), [DATA], device=device, layout="HWC")
    np.testing.assert_array_equal(output, DATA[window], strict=True)


@pytest.mark.parametrize(
    ("anchor", "shape", "arguments", "window"),
    [
        (np.float32([0.25, 0.25]), np.float32([0.5, 0.5]), {}, np.s_[1:3, 2:5]),
        (np.int64([1, 2]), np.uint8([4, 1]), {}, np.s_[2:3, 1:5]),
        (np.int32(1), np.int32(2), {"axes": [0]}, np.s_[1:3]),
        (
            np.float32([0.25, 0.25]),
            np.float32([2.4, 1.4]),
            {"normalized_shape": False},
            np.s_[1:2, 2:4],
        ),
        (
            np.float64([1.5, 1.4]),
            np.float64([0.5, 0.5]),
            {"normalized_anchor": False},
            np.s_[1:3, 2:5],
        ),
    ],
)
def test_window_from_inputs(device, anchor, shape, arguments, window):
    (output,) = apply(
        lambda *nodes: fn.slice(*nodes, **arguments), [DATA], [anchor], [shape], device=device
    )
    np.testing.assert_array_equal(output, DATA[window], strict=True)


@pytest.mark.parametrize(
    ("size", "arguments", "start", "end"),
    [
        (5, {"rel_start": 0.9}, 5, 5),
        (30, {"start": 10, "rel_shape": 0.35}, 10, 21),
        (10, {"rel_start": 0.35, "rel_shape": 0.5}, 4, 8),
        (10, {"rel_start": 0.9, "rel_shape": 0}, 9, 9),
    ],
)
def test_fractions_near_a_half_round_as_in_dali(size, arguments, start, end):
    (output,) = apply(lambda x: fn.slice(x, axes=[0], **arguments), [np.arange(size)])
    assert output.tolist() == list(range(start, end))


def test_window_may_be_on_the_same_device_as_the_data(device):
    def graph(x, anchor, shape):
        return fn.slice(x, *(node.gpu() if device == "gpu" else node for node in (anchor, shape)))

    (output,) = apply(graph, [DATA], [np.int32([1, 2])], [np.int32([4, 1])], device=device)
    np.testing.assert_array_equal(output, DATA[2:3, 1:5])


def test_default_axes_follow_the_layout(device):
    planes = DATA.transpose(2, 0, 1).copy()
    (output,) = run_graph(
        lambda x: fn.slice(x, start=[1, 2], dtype=types.FLOAT),
        [planes],
        device=device,
        layout="CHW",
    )
    assert (output.layout(), output.dtype) == ("CHW", types.FLOAT)
    np.testing.assert_array_equal(samples_of(output)[0], planes[:, 2:, 1:])


def test_axes_may_differ_by_sample(device):
    outputs = apply(
        lambda x, axes, start: fn.slice(x, axes=axes, start=start),
        [DATA, DATA],
        [np.int32([0]), np.int32([2])],
        [np.int32([3]), np.int32([1])],
        device=device,
    )
    np.testing.assert_array_equal(outputs[0], DATA[3:])
    np.testing.assert_array_equal(outputs[1], DATA[:, :, 1:])


@pytest.mark.parametrize("start", [-1, 10**11])
def test_pads_channels(device, start):
    (output,) = apply(
        lambda x: fn.slice(
            x,
            start=start,
            shape=5,
            axes=[2],
            out_of_bounds_policy="pad",
            fill_values=[5, 6, 7, 8, 9],
        ),
        [DATA],
        device=device,
    )
    expected = np.tile([5, 6, 7, 8, 9], (4, 6, 1))
    if start == -1:
        expected[:, :, 1:4] = DATA
    np.testing.assert_array_equal(output, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give the window either by"),
        ({"start": 1, "rel_start": 0.5}, "either `start` or `rel_start`"),
        ({"end": 1, "shape": 1}, "only one of `end`"),
        ({"start": 1, "axes": [0], "axis_names": "W"}, "either `axes` or `axis_names`"),
        ({"start": 1, "axis_names": "D"}, '`axis_names` has "D", but the input\'s layout is "HWC"'),
        ({"start": 1, "axes": [3]}, "`axes` has 3, which is out of range for 3 axes"),
        ({"start": 1, "axes": [2, -1]}, "`axes` names axis 2 twice"),
        ({"start": [1, 1, 1]}, "`start` has 3 values, but 2 axes are sliced"),
        ({"start": 2, "end": 1}, "ends at 1, before its start at 2"),
        ({"start": -1}, r"out of bounds .* \[-1, 4\) on axis 0"),
        ({"rel_start": float("nan")}, "start of the window is nan"),
        ({"rel_shape": float("inf")}, "end of the window is inf"),
        ({"shape": 2**62}, "out of range"),
    ],
)
def test_bad_window(arguments, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        apply(lambda x: fn.slice(x, **arguments), [DATA], layout="HWC")


def encoded_image(image_format):
    """A 45x70 image as a file, and as Pillow decodes that."""
    file = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 256, (45, 70, 3), np.uint8)
    Image.fromarray(pixels).save(file, image_format)
    return np.frombuffer(file.getvalue(), np.uint8), np.array(Image.open(file))


@pytest.mark.parametrize("image_format", ["JPEG", "PNG"])
def test_decoders_give_the_window_of_the_whole_image(device, image_format):
    file, pixels = encoded_image(image_format)
    where = {"device": "mixed" if device == "gpu" else "cpu"}

    def graph(x, anchor, shape):
        return (
            fn.decoders.image_crop(x, crop=(20, 33), **where),
            ops.ImageDecoderCrop(crop_h=5, crop_w=9, crop_pos_x=1.0, **where)(x),
            fn.decoders.image_slice(x, start=[3, 17], end=[44, 18], axis_names="HW", **where),
            fn.image_decoder_slice(x, anchor, shape, output_type=types.BGR, **where),
        )

    outputs = run_graph(graph, [file], [np.float32([0.1, 0.2])], [np.float32([0.5, 0.8])])
    windows = [np.s_[13:33, 19:52], np.s_[20:25, 61:], np.s_[3:44, 17:18], np.s_[9:, 7:42, ::-1]]
    for output, window in zip(outputs, windows, strict=True):
        np.testing.assert_array_equal(samples_of(output)[0], pixels[window])


@pytest.mark.parametrize(
    ("operator", "arguments", "message"),
    [
        (
            "image_crop",
            {"crop": (46, 4)},
            "window 46x4 is out of bounds for an input of shape 45x70",
        ),
        ("image_slice", {"start": 2**32, "shape": 1}, "out of bounds"),
        ("image_slice", {"shape": [0, 4]}, "empty window 4x0"),
    ],
)
def test_decoders_reject_a_bad_window(operator, arguments, message):
    with pytest.raises(RuntimeError, match=message):
        apply(lambda x: getattr(fn.decoders, operator)(x, **arguments), [encoded_image("PNG")[0]])
