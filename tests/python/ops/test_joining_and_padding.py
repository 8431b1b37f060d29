"""cat, stack, squeeze, pad, copy, cast_like and the operators that make filled tensors."""

import numpy as np
import pytest
from sample_arrays import assert_samples, noise

from headrace import fn, types
from helpers import apply, run_graph, samples_of


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64])
@pytest.mark.parametrize("widths", [(3, 1), (1, 1, 1), (2, 5, 0, 1, 7), (40, 3), (301, 100), (5,)])
def test_cat_of_rows(device, dtype, widths):
    heights = [1, 0, 3, 131, 9000 // sum(widths)]
    inputs = [noise([(h, w) for h in heights], dtype, seed) for seed, w in enumerate(widths)]
    found = apply(lambda *xs: fn.cat(*xs, axis=-1), *inputs, device=device)
    assert_samples(found, [np.concatenate(parts, 1) for parts in zip(*inputs, strict=True)])


@pytest.mark.parametrize("axis", range(-4, 4))
def test_stack_and_cat_along_each_axis(device, axis):
    shapes = [(5, 33, 3), (1, 1, 1), (2, 0, 4), (17, 9, 1)]
    a, b = noise(shapes), noise(shapes, seed=1)
    found = apply(lambda x, y: fn.stack(x, y, x, axis=axis), a, b, device=device)
    assert_samples(found, [np.stack([x, y, x], axis) for x, y in zip(a, b, strict=True)])
    found = apply(lambda x, y: fn.cat(x, y, y, axis=axis % 3), a, b, device=device)
    assert_samples(found, [np.concatenate([x, y, y], axis % 3) for x, y in zip(a, b, strict=True)])


def test_joined_layouts_and_scalars(device):
    def graph(x):
        one = x[0, 0]
        return fn.cat(x, x, axis_name="W"), fn.stack(x, axis_name="C"), fn.stack(one, one, 5)

    outputs = run_graph(graph, noise([(2, 3)], np.int32), layout="HW", device=device)
    found = [(out.layout(), out.shape()[0]) for out in outputs]
    assert found == [("HW", (2, 6)), ("CHW", (1, 2, 3)), ("", (3,))]


def test_cat_ignores_the_shape_of_an_input_that_adds_nothing(device):
    boxes = noise([(2, 4)])
    assert_samples(apply(fn.cat, noise([(0, 0)]), boxes, device=device), boxes)


def test_squeeze(device):
    batch = noise([(1, 4, 1), (1, 0, 1), (1, 1, 1)])
    for arguments in [{"axes": [0, -1]}, {"axis_names": "CH"}]:
        (output,) = run_graph(
            lambda x, given=arguments: fn.squeeze(x, **given), batch, layout="HWC", device=device
        )
        assert output.layout() == "W"
        assert_samples(samples_of(output), [sample[0, :, 0] for sample in batch])


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.int64])
@pytest.mark.parametrize(
    ("arguments", "extents"),
    [
        ({}, [(9, 30, 3)] * 3),
        ({"axis_names": "W", "align": 8}, [(9, 32, 3), (2, 32, 3), (0, 32, 1)]),
        ({"axes": [1, 0], "shape": [20, -1]}, [(9, 20, 3), (9, 30, 3), (9, 20, 1)]),
        ({"axes": [-1], "shape": 4}, [(9, 7, 4), (2, 30, 4), (0, 1, 4)]),
        ({"shape": 1, "align": [2, 4, 1]}, [(10, 8, 3), (2, 32, 3), (2, 4, 1)]),
    ],
)
def test_pad(device, dtype, arguments, extents):
    batch = noise([(9, 7, 3), (2, 30, 3), (0, 1, 1)], dtype)
    found = apply(
        lambda x: fn.pad(fn.flip(x), fill_value=-1, **arguments), batch, layout="HWC", device=device
    )
    expected = [np.full(shape, -1).astype(dtype) for shape in extents]
    for canvas, sample in zip(expected, batch, strict=True):
        canvas[tuple(map(slice, sample.shape))] = sample[:, ::-1]
    assert_samples(found, expected)


def test_pad_takes_arguments_for_each_sample(device):
    found = apply(
        lambda x, shape, fill: fn.pad(x, shape=shape, fill_value=fill),
        [np.int16([1]), np.int16([2, 3])],
        [np.int32([-1]), np.int32([4])],
        [np.float32(7), np.float32(-8.9)],
        device=device,
    )
    assert [sample.tolist() for sample in found] == [[1, 7], [2, 3, -8, -8]]


def test_copy_and_cast_like(device):
    batch = [np.float32([[-3, 2.5, 300]]), np.zeros((0, 2), np.float32)]
    assert_samples(apply(fn.copy, batch, device=device), batch)
    found = apply(fn.cast_like, batch, noise([(1,), (5,)]), device=device)
    assert_samples(found, [np.uint8([[0, 3, 255]]), np.zeros((0, 2), np.uint8)])


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float64])
@pytest.mark.parametrize("value_shape", [(), (3,), (37, 1), (2, 1, 1, 3), (5, 1, 1), (2, 5, 37, 3)])
def test_full_broadcasts(device, dtype, value_shape):
    shape, values = (2, 5, 37, 3), noise([value_shape] * 2, dtype)
    found = apply(lambda v: fn.full(v, shape=shape, device=device), values)
    assert_samples(found, [np.broadcast_to(value, shape) for value in values])
    found = apply(fn.full_like, noise([shape] * 2, np.int32), values, device=device)
    assert_samples(found, [np.broadcast_to(value, shape).astype(np.int32) for value in values])


def test_zeros_and_ones(device):
    batch = noise([(3, 5000), (0, 2), (1, 1)], np.int16)

    def graph(x):
        return (
            fn.zeros_like(x),
            fn.ones_like(x, dtype=types.FLOAT),
            fn.ones(shape=x.shape(), device=device),
            fn.zeros(dtype=types.BOOL, device=device),
        )

    zeros, floats, ones, scalars = map(samples_of, run_graph(graph, batch, device=device))
    assert_samples(zeros, [np.zeros_like(sample) for sample in batch])
    assert_samples(floats, [np.ones_like(sample, np.float32) for sample in batch])
    assert_samples(ones, [np.ones_like(sample, np.int32) for sample in batch])
    assert_samples(scalars, [np.array(False)] * 3)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.cat(x, x[:, :1]), "input 0 has shape 2x3 and input 1 has 2x1"),
        (lambda x: fn.cat(x, x[0]), "input 1 has 1 axes, but another has 2"),
        (lambda x: fn.cat(x, x * 1.0), "input 0 is uint8 and input 1 is float32"),
        (lambda x: fn.cat(x, axis=2), "`axis` has 2, which is out of range for 2 axes"),
        (lambda x: fn.cat(x, axis=0, axis_name="H"), "either `axis` or `axis_name`"),
        (lambda x: fn.stack(x, x[:1]), "input 0 has 2x3 and input 1 has 1x3"),
        (lambda x: fn.stack(x, axis_name="AB"), "must be one letter"),
        (lambda x: fn.squeeze(x, axes=[0]), "shape 2x3 would become 3"),
        (lambda x: fn.squeeze(x, axis_names="C"), 'has "C", but the input\'s layout is "HW"'),
        (lambda x: fn.pad(x, align=0), "`align` has 0"),
        (lambda x: fn.pad(x, axes=[0, -2]), "`axes` names axis 0 twice"),
        (lambda x: fn.pad(x, shape=[1, 2, 3]), "`shape` has 3 values for 2 axes"),
        (lambda x: fn.full(x, shape=[2, 4]), "shape 2x3, which does not broadcast to 2x4"),
        (lambda x: fn.zeros(shape=[-1]), "negative"),
    ],
)
def test_errors(graph, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        run_graph(graph, noise([(2, 3)]), layout="HW")
