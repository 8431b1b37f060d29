"""The operators that follow Pillow and torchvision, against Pillow and NumPy."""

import platform

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from headrace import Pipeline, fn, types

FILTERS = {
    types.INTERP_NN: Image.NEAREST,
    types.INTERP_LINEAR: Image.BILINEAR,
    types.INTERP_CUBIC: Image.BICUBIC,
}


def run(graph, images, device, *arguments, layout="HWC"):
    with Pipeline(len(images), 2, 0 if device == "gpu" else None, seed=1) as pipe:
        node = fn.external_source([images], layout=layout, device=device)
        pipe.set_outputs(graph(node, *(fn.external_source([each]) for each in arguments)))
    return [np.array(sample) for sample in pipe.run()[0].as_cpu()]


def noise(shapes, low=0, high=256):
    rng = np.random.default_rng(0)
    return [rng.integers(low, high, shape, np.uint8) for shape in shapes]


def pillow(array):
    return Image.fromarray(array.squeeze(2) if array.shape[2] == 1 else array)


def turned_hue(image, turn):
    if image.mode == "L":
        return image
    hue, *rest = image.convert("HSV").split()
    return Image.merge("HSV", [hue.point(lambda h: (h + int(turn * 255)) % 256), *rest]).convert(
        "RGB"
    )


COLORS = {
    "identity": (0, lambda image, _: image),
    "invert": (0, lambda image, _: ImageOps.invert(image)),
    "auto_contrast": (0, lambda image, _: ImageOps.autocontrast(image)),
    "equalize": (0, lambda image, _: ImageOps.equalize(image)),
    "brightness": (1.37, lambda image, factor: ImageEnhance.Brightness(image).enhance(factor)),
    "contrast": (0.61, lambda image, factor: ImageEnhance.Contrast(image).enhance(factor)),
    "saturation": (1.83, lambda image, factor: ImageEnhance.Color(image).enhance(factor)),
    "sharpness": (2.3, lambda image, factor: ImageEnhance.Sharpness(image).enhance(factor)),
    "hue": (-0.21, turned_hue),
    "posterize": (3, ImageOps.posterize),
    "solarize": (77, ImageOps.solarize),
    "solarize_add": (90, lambda image, more: image.point(lambda x: x + more if x < 128 else x)),
}
OFF_BY_A_LEVEL = {"contrast"}
if platform.machine() == "aarch64":  # Pillow's blend rounds once there; ours gives x86's bytes
    OFF_BY_A_LEVEL |= {"saturation", "sharpness"}


@pytest.mark.parametrize("shape", [(61, 47, 3), (40, 33, 1), (1, 1, 3), (2, 5, 1)])
def test_each_sample_gets_its_own_colour_operation(shape, device):
    images = noise([shape] * len(COLORS), 30, 220)
    values = [np.float32(value) for value, _ in COLORS.values()]

    def graph(x, choice, value):
        return fn.adjust(x, operations=list(COLORS), choice=choice, value=value)

    found = run(graph, images, device, list(np.arange(len(COLORS))), values)
    for result, image, (name, (value, function)) in zip(found, images, COLORS.items(), strict=True):
        expected = np.atleast_3d(function(pillow(image), value))
        np.testing.assert_allclose(
            result, np.int32(expected), atol=int(name in OFF_BY_A_LEVEL), err_msg=name
        )


def test_hue_on_many_colours(device):
    levels = np.arange(0, 256, 1 if device == "cpu" else 5, dtype=np.uint8)
    colors = np.stack(np.meshgrid(levels, levels, levels[::3]), -1).reshape(len(levels), -1, 3)
    (found,) = run(lambda x: fn.adjust(x, operations=["hue"], value=0.3), [colors], device)
    difference = np.abs(found - np.int32(turned_hue(pillow(colors), 0.3)))
    assert difference.max() <= 1 and difference.mean() < 1e-5


@pytest.mark.parametrize("interp", FILTERS)
@pytest.mark.parametrize(
    ("name", "value", "matrix"),
    [
        ("shear_x", 0.27, lambda w, h: (1, 0.27, 0, 0, 1, 0)),
        ("shear_y", -0.13, lambda w, h: (1, 0, 0, -0.13, 1, 0)),
        ("translate_x", 3.25, lambda w, h: (1, 0, -3.25, 0, 1, 0)),
        ("translate_y", -4, lambda w, h: (1, 0, 0, 0, 1, 4)),
        ("translate_x_rel", -0.31, lambda w, h: (1, 0, 0.31 * w, 0, 1, 0)),
        ("translate_y_rel", 0.11, lambda w, h: (1, 0, 0, 0, 1, -0.11 * h)),
        ("rotate", 23, None),
    ],
)
def test_warps(name, value, matrix, interp, device):
    images = noise([(31, 47, 3), (24, 19, 1), (1, 2, 3)])
    options = {"operations": [name], "value": value, "interp_type": interp, "fill_values": 77}
    for found, array in zip(
        run(lambda x: fn.adjust(x, **options), images, device), images, strict=True
    ):
        image, fill = pillow(array), (77,) * array.shape[2]
        if matrix is None:
            expected = image.rotate(value, FILTERS[interp], fillcolor=fill)
        else:
            expected = image.transform(
                image.size, Image.AFFINE, matrix(*image.size), FILTERS[interp], fillcolor=fill
            )
        difference = np.abs(found - np.int32(np.atleast_3d(expected)))
        assert difference.max() <= (interp != types.INTERP_NN)
        assert difference.mean() < 0.1


def test_perspective_takes_the_corners_where_it_says(device):
    (image,) = noise([(40, 60, 3)])
    draws = [0.5, 0, 0.3, 0.99, 0.5, 0.2, 0, 0.6, 0.9]
    corners = np.array([[0, 3], [44, 5], [56, 39], [9, 30]])
    rows, sources = [], [[0, 0], [59, 0], [59, 39], [0, 39]]
    for (x, y), (u, v) in zip(corners, sources, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    coefficients = np.linalg.solve(rows, np.ravel(sources)).tolist()
    options = {"operations": ["perspective"], "value": draws, "interp_type": types.INTERP_LINEAR}
    (found,) = run(lambda x: fn.adjust(x, **options), [image], device)
    expected = pillow(image).transform((60, 40), Image.PERSPECTIVE, coefficients, Image.BILINEAR)
    # One pixel's centre lies exactly on an edge, and may fall on either side.
    assert (np.abs(found - np.int32(expected)).max(axis=2) > 1).sum() <= 1


def test_perspective_keeps_an_image_of_one_row_or_column(device):
    images = noise([(1, 7, 3), (7, 1, 3), (1, 1, 3)])
    found = run(lambda x: fn.adjust(x, operations=["perspective"], value=[0.5] * 9), images, device)
    assert [image.tolist() for image in found] == [image.tolist() for image in images]


def test_channels_are_permuted(device):
    images = noise([(5, 7, 3), (0, 4, 3)])
    found = run(
        lambda x: fn.adjust(x, operations=["permute_channels"], value=[2, 0, 1]), images, device
    )
    np.testing.assert_equal(found, [image[..., [2, 0, 1]] for image in images])


@pytest.mark.parametrize(
    ("mode", "numpys"),
    [("replicate", "edge"), ("reflect", "symmetric"), ("reflect_101", "reflect"), ("wrap", "wrap")],
)
def test_pad_border(mode, numpys, device):
    images = noise([(5, 7, 3), (2, 3, 1)])
    found = run(lambda x: fn.pad_border(x, padding=[1, 2, 9, 0], border_mode=mode), images, device)
    np.testing.assert_equal(
        found, [np.pad(image, [(2, 0), (1, 9), (0, 0)], numpys) for image in images]
    )


def test_pad_and_crop(device):
    (image,) = images = noise([(9, 7, 3)])
    (found,) = run(
        lambda x: fn.pad_and_crop(x, padding=[-1, 2, 3, -4], fill_values=5), images, device
    )
    np.testing.assert_array_equal(
        found, np.pad(image[:-4, 1:], [(2, 0), (0, 3), (0, 0)], constant_values=5)
    )
    (found,) = run(lambda x: fn.pad_and_crop(x, size=[4, 10], pad_if_needed=True), images, device)
    np.testing.assert_array_equal(found, np.pad(image[2:6], [(0, 0), (1, 2), (0, 0)]))

    places = [np.arange(12, dtype=np.uint8).reshape(3, 4, 1)] * 100
    found = run(lambda x: fn.pad_and_crop(x, size=[2, 2], random=True), places, device)
    assert {int(window[0, 0, 0]) for window in found} == {0, 1, 2, 4, 5, 6}


@pytest.mark.parametrize(
    ("dtype", "numpys"),
    [(types.FLOAT, "f4"), (types.FLOAT16, "f2"), (types.UINT8, "u1"), (types.INT64, "i8")],
)
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_lookup_planes(channels, dtype, numpys, device):
    (tables,), images = noise([(channels, 256)]), noise([(33, 41, channels), (0, 2, channels)])
    found = run(
        lambda x: fn.lookup_planes(x, values=tables.ravel().tolist(), dtype=dtype), images, device
    )
    for result, image in zip(found, images, strict=True):
        expected = np.stack([tables[c][image[..., c]] for c in range(channels)]).astype(numpys)
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(("dtype", "numpys"), [(types.FLOAT, "f4"), (types.UINT8, "u1")])
@pytest.mark.parametrize(
    ("channels", "side", "merge", "repeats"), [(3, 14, 2, 2), (1, 1, 1, 1), (4, 5, 3, 3)]
)
def test_lookup_patches(channels, side, merge, repeats, dtype, numpys, device):
    group = side * merge
    (tables,) = noise([(channels, 256)])
    images = noise([(y * group, x * group, channels) for y, x in [(2, 3), (1, 1), (0, 1), (1, 0)]])
    options = {"patch_size": side, "merge_size": merge, "repeats": repeats, "dtype": dtype}
    found = run(
        lambda x: fn.lookup_patches(x, values=tables.ravel().tolist(), **options), images, device
    )
    for result, image in zip(found, images, strict=True):
        planes = np.stack([tables[c][image[..., c]] for c in range(channels)]).astype(numpys)
        rows = [
            planes[:, y : y + side, x : x + side].repeat(repeats, axis=0)
            for top in range(0, image.shape[0], group)
            for left in range(0, image.shape[1], group)
            for y in range(top, top + group, side)
            for x in range(left, left + group, side)
        ]
        expected = np.array(rows, numpys).reshape(len(rows), channels * repeats * side * side)
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("layout", ["CHW", "HWC"])
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4"])
def test_erasing_covers_one_box_of_the_size_asked_for(dtype, layout, device):
    images = [np.zeros((3, 30, 40) if layout == "CHW" else (30, 40, 3), dtype)] * 40
    options = {
        "probability": 0.7,
        "area": [0.24, 0.24],
        "aspect_ratio": [2, 2],
        "fill_values": [1, 2, 3],
    }
    found = run(lambda x: fn.random_erasing(x, **options), images, device, layout=layout)
    erased = [
        image if layout == "HWC" else image.transpose(1, 2, 0) for image in found if image.any()
    ]
    assert 18 < len(erased) < 38
    for image in erased:
        rows, columns = np.nonzero(image[..., 0])
        assert (np.ptp(rows), np.ptp(columns), len(rows)) == (23, 11, 24 * 12)
        assert (image[rows, columns] == [1, 2, 3]).all()


@pytest.mark.parametrize("mode", ["color", "noise"])
def test_erasing_draws_standard_normal_values_alike_on_both_devices(mode, device):
    images = [np.zeros((3, 20, 20), np.float32)] * 200

    def graph(x):
        return fn.random_erasing(x, probability=1, mode=mode, count=[1, 3], seed=3)

    found = np.array(run(graph, images, device, layout="CHW"))
    values = np.unique(found)
    assert abs(values.mean()) < 0.1 and abs(values.std() - 1) < 0.1
    assert (len(values) <= 200 * 9 + 1) == (mode == "color")
    np.testing.assert_allclose(found, run(graph, images, "cpu", layout="CHW"), atol=1e-5)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (lambda x: fn.adjust(x, operations=["blur"]), '"blur", which is none of identity'),
        (lambda x: fn.adjust(x, operations=["hue"], value=0.7), "from -0.5 to 0.5, and is 0.7"),
        (lambda x: fn.adjust(x, operations=["affine"], value=1), "needs 6 number"),
        (lambda x: fn.adjust(x, operations=["invert"], choice=1), "`choice` is 1"),
        (lambda x: fn.adjust(x[..., :2], operations=["invert"]), "one or three channels"),
        (lambda x: fn.pad_and_crop(x, size=[5, 5]), "5x5 does not fit an image of 4x6"),
        (lambda x: fn.lookup_planes(x, values=[0] * 256), "for 1 channel"),
        (lambda x: fn.lookup_patches(x, values=[0] * 768, patch_size=4), "of 4, and are 4 and 6"),
        (lambda x: fn.lookup_patches(x, values=[0] * 768, patch_size=0), "from 1 to 4096"),
        (lambda x: fn.random_erasing(x, mode="noise"), "needs a floating-point input"),
    ],
)
def test_errors(graph, message):
    with pytest.raises(RuntimeError, match=message):
        run(graph, noise([(4, 6, 3)]), "cpu")
