"""`match_pillow`, byte for byte against Pillow and torchvision."""

import io
from functools import partial

import numpy as np
import PIL
import pytest
from PIL import Image

from headrace import fn, types
from helpers import apply

FILTERS = {
    Image.Resampling.NEAREST: types.INTERP_NN,
    Image.Resampling.BILINEAR: types.INTERP_LINEAR,
    Image.Resampling.BICUBIC: types.INTERP_CUBIC,
    Image.Resampling.LANCZOS: types.INTERP_LANCZOS3,
}
CHOOSES_ITS_ORDER = int(PIL.__version__.split(".")[0]) >= 13
each_filter = pytest.mark.parametrize("kind", FILTERS, ids=lambda kind: kind.name)
resize = partial(fn.resize, match_pillow=True)


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def by_pillow(image, size, kind=Image.Resampling.BILINEAR):
    (height, width), (old_height, old_width) = size, image.shape[:2]
    steps = [(width, height)]
    if not CHOOSES_ITS_ORDER and old_height - height > max(2 * (old_width - width), 0):
        steps.insert(0, (old_width, height))
    planes = [Image.fromarray(image[..., c]) for c in range(image.shape[2])]
    for step in steps:
        planes = [plane.resize(step, kind) for plane in planes]
    return np.stack(planes, axis=-1)


def as_png(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return np.frombuffer(file.getvalue(), np.uint8)


def decode(files, device):
    return fn.decoders.image(files, device="mixed" if device == "gpu" else "cpu")


@each_filter
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_random_sizes(device, kind, channels):
    sizes = np.random.default_rng(channels).integers(1, 70, (24, 4)).tolist()
    sizes += [[1, 1, 5, 5], [9, 9, 1, 1], [20, 30, 20, 7], [20, 30, 20, 30], [3, 900, 2, 2]]
    images = [noise(height, width, channels) for height, width, *_ in sizes]
    graph = lambda x, size: resize(x, size=size, interp_type=FILTERS[kind])  # noqa: E731
    results = apply(graph, images, [np.float32(size[2:]) for size in sizes], device=device)
    for found, image, size in zip(results, images, sizes, strict=True):
        np.testing.assert_array_equal(found, by_pillow(image, size[2:], kind))


def test_planes_frames_and_empty_images(device):
    video = noise(2, 3, 30, 41)
    graph = partial(resize, size=[13, 17])
    found, empty = apply(graph, [video, noise(2, 3, 0, 4)], device=device, layout="FCHW")
    expected = [by_pillow(frame.transpose(1, 2, 0), (13, 17)) for frame in video]
    np.testing.assert_array_equal(found.transpose(0, 2, 3, 1), expected)
    assert empty.size == 0


@each_filter
def test_fused_with_a_decoder_and_a_crop(device, kind):
    images = [noise(90, 131, 3), noise(150, 40, 3), noise(20, 25, 3)]
    options = {"size": [45, 52], "interp_type": FILTERS[kind], "match_pillow": True}
    crop = {"crop": [15, 22], "crop_pos_x": 0.9, "crop_pos_y": 0.2, "mirror": 1}
    graphs = [
        lambda x: fn.crop_mirror_normalize(fn.resize(x, **options), output_layout="HWC", **crop),
        partial(fn.resize_crop_mirror, **options, **crop),
    ]
    for graph in graphs:
        results = apply(lambda x, graph=graph: graph(decode(x, device)), list(map(as_png, images)))
        for found, image in zip(results, images, strict=True):
            expected = by_pillow(image, (45, 52), kind)[6:21, 27:49]
            np.testing.assert_array_equal(found, expected[:, ::-1])


@each_filter
def test_a_random_window_is_cut_out_first(device, kind):
    images = [noise(60 + i, 80 - i, 3) for i in range(8)]
    files, shapes = list(map(as_png, images)), [np.array(image.shape) for image in images]
    options = {"size": 24, "interp_type": FILTERS[kind], "match_pillow": True, "seed": 5}
    results = apply(lambda x: fn.random_resized_crop(decode(x, device), **options), files)
    windows = apply(lambda x: fn.cat(*fn.random_crop_generator(x, seed=5)), shapes)
    for found, image, (y, x, height, width) in zip(results, images, windows, strict=True):
        expected = by_pillow(image[y : y + height, x : x + width], (24, 24), kind)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.skipif(not CHOOSES_ITS_ORDER, reason="needs Pillow 13")
@pytest.mark.parametrize(("shorter", "limit"), [(32, None), (32, 45), (None, 37)])
def test_torchvisions_resize_and_center_crop(shorter, limit):
    v2 = pytest.importorskip("torchvision.transforms.v2")
    images = [noise(*size, 3) for size in np.random.default_rng(0).integers(30, 90, (40, 2))]
    sizes = {"resize_shorter": shorter, "max_size": limit} if shorter else {"resize_longer": limit}
    graph = lambda x: fn.crop(resize(x, **sizes), crop=[10, 10], rounding="even")  # noqa: E731
    results = apply(partial(resize, **sizes), images), apply(graph, images)
    for image, whole, cropped in zip(images, *results, strict=True):
        expected = v2.Resize(shorter, max_size=limit)(Image.fromarray(image))
        np.testing.assert_array_equal(whole, expected)
        np.testing.assert_array_equal(cropped, v2.CenterCrop(10)(expected))


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"dtype": types.FLOAT}, "not from uint8 to float32"),
        ({"antialias": False}, "needs `antialias`"),
        ({"subpixel_scale": True}, "combined with `subpixel_scale`"),
        ({"interp_type": types.INTERP_GAUSSIAN}, "which Pillow lacks"),
        ({"roi_start": [0.5, 0], "roi_end": [4, 4]}, "whole pixels inside the image"),
        ({"roi_start": [0, 0], "roi_end": [4, 9]}, "from 0 to 9 on an axis of 8"),
        ({"crop": [5, 4]}, "5 pixels do not fit 4"),
    ],
)
def test_what_pillow_cannot_do_is_refused(options, text):
    with pytest.raises(RuntimeError, match=text):
        apply(
            partial(fn.resize_crop_mirror, size=4, match_pillow=True, **options), [noise(8, 8, 3)]
        )
