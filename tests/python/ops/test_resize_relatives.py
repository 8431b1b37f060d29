"""resize_crop_mirror, tensor_resize and random_crop_generator."""

import io
from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from headrace import fn, types
from helpers import apply, run_graph, samples_of

tensor_resize = partial(fn.experimental.tensor_resize, antialias=False)


def noise(*shape):
    return np.random.default_rng(shape).random(shape, np.float32)


def zoomed(data, shape):
    return ndimage.zoom(data, np.divide(shape, data.shape), order=1, mode="nearest", grid_mode=True)


@pytest.mark.parametrize("mirror", range(8))
def test_resize_crop_mirror_does_the_three_in_turn(device, mirror):
    volumes = [noise(6, 9, 14, 2), noise(1, 1, 1, 2)]
    options = {"size": [8, 7, 10], "crop": [4, 9, 5], "crop_pos_x": 0.2, "mirror": mirror}
    graph = partial(fn.fast_resize_crop_mirror, **options)
    axes = [axis for axis in range(3) if mirror >> (2 - axis) & 1]
    results = apply(graph, volumes, device=device, layout="DHWC")
    for found, volume in zip(results, volumes, strict=True):
        assert found.shape == (4, 9, 5, 2)
        expected = np.flip(zoomed(volume, (8, 7, 10, 2))[2:6, :, 1:6], axes)
        np.testing.assert_allclose(found[:, 1:-1], expected, atol=1e-5)


def test_experimental_resize_is_resize(device):
    graph = partial(fn.experimental.resize, size=[9, 12])
    image = noise(5, 7, 3)
    np.testing.assert_allclose(
        apply(graph, [image], device=device)[0], zoomed(image, (9, 12, 3)), atol=1e-5
    )


@pytest.mark.parametrize("rank", [1, 2, 3, 4, 5])
def test_any_axes(device, rank):
    rng = np.random.default_rng(rank)
    tensors = [noise(*rng.integers(1, 7, rank)) for _ in range(10)]
    sizes = [np.where(rng.random(rank) < 0.4, t.shape, rng.integers(1, 8, rank)) for t in tensors]
    graph = lambda x, size: tensor_resize(x, sizes=size)  # noqa: E731
    results = apply(graph, tensors, list(np.float32(sizes)), device=device)
    for found, tensor, size in zip(results, tensors, sizes, strict=True):
        np.testing.assert_allclose(found, zoomed(tensor, size), atol=1e-5)


def test_named_axes_in_any_order(device):
    graph = partial(tensor_resize, scales=[2, 0.5], axis_names="ca")
    tensor = noise(4, 3, 5)
    found, empty = apply(graph, [tensor, noise(0, 3, 5)], device=device, layout="abc")
    np.testing.assert_allclose(found, zoomed(tensor, (2, 3, 10)), atol=1e-5)
    assert empty.shape == (0, 3, 10)


def test_channels_resized_right_after_decoding():
    image, file = np.uint8(noise(6, 8, 3) * 255), io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    graph = partial(tensor_resize, sizes=1, axes=[-1], interp_type=types.INTERP_NN)
    (found,) = apply(lambda x: graph(fn.decoders.image(x)), [np.frombuffer(file.getvalue(), "u1")])
    np.testing.assert_array_equal(found, image[..., 1:2])


def test_generated_windows_obey_their_ranges():
    graph = partial(fn.random_crop_generator, random_area=[0.2, 0.5], random_aspect_ratio=[1, 2])
    anchors, shapes = (
        np.array(samples_of(x)) for x in run_graph(graph, [np.int64([300, 400, 3])] * 200)
    )
    assert anchors.dtype == shapes.dtype == np.int32
    assert (anchors >= 0).all()
    assert (anchors + shapes <= [300, 400]).all()
    areas, ratios = shapes.prod(axis=1) / 120_000, shapes[:, 1] / shapes[:, 0]
    assert (areas.min(), areas.max()) == pytest.approx((0.2, 0.5), abs=0.02)
    assert (ratios.min(), ratios.max()) == pytest.approx((1, 2), abs=0.05)


@pytest.mark.parametrize(
    ("graph", "text"),
    [
        (tensor_resize, "exactly one of `sizes` and `scales`"),
        (partial(tensor_resize, sizes=2, axes=[3]), "out of range for 3 axes"),
        (partial(tensor_resize, scales=np.nan), "`scales` must be finite"),
        (partial(tensor_resize, scales=2, mode="not_larger"), "cannot be combined"),
        (partial(tensor_resize, scales=2, size_rounding="up"), 'is "up"'),
        (partial(fn.resize_crop_mirror, size=4, mirror=8), "from 0 to 7"),
        (partial(fn.resize_crop_mirror, size=4, crop=[1e6, 1e6]), "too large"),
        (fn.random_crop_generator, "starts with a height and a width"),
    ],
)
def test_errors(graph, text):
    with pytest.raises(RuntimeError, match=text):
        apply(graph, [noise(4, 5, 3)])
