"""experimental.decoders.* and experimental.peek_image_shape: orientation and types."""

import io

import numpy as np
import pytest
from image_files import by_pillow, by_tifffile, decode, noise, pillow
from PIL import Image, ImageOps

from headrace import fn, types
from helpers import apply

decoders = fn.experimental.decoders

WIDE = noise(19, 23, 3, dtype=np.uint16)
WIDE_FILES = {
    "TIFF": (by_tifffile(WIDE, byteorder=">", rowsperstrip=4), WIDE),
    "PPM": (b"P6 23 19 65535\n" + WIDE.byteswap().tobytes(), WIDE),
    **{
        kind: (by_pillow(kind, None, WIDE[..., 0].copy()), WIDE[..., [0, 0, 0]])
        for kind in ("PNG", "JPEG2000")
    },
}


def tagged(kind, orientation, byte_order="<"):
    exif = Image.Exif()
    exif.endian = byte_order
    exif[271], exif[274] = "maker", orientation
    return by_pillow(kind, exif=exif)


def upright(file):
    return np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("RGB"))


TAGGED = [
    tagged(kind, orientation, "<>"[orientation % 2])
    for kind in ("JPEG", "PNG", "WEBP", "TIFF")
    for orientation in range(1, 9)
]


def test_images_stand_upright(backend):
    shapes = decode(TAGGED, fn.experimental.peek_image_shape)
    results = decode(TAGGED, decoders.image, device=backend)
    for file, result, shape in zip(TAGGED, results, shapes, strict=True):
        np.testing.assert_array_equal(result, upright(file), strict=True)
        assert tuple(shape) == result.shape


def test_orientation_can_be_left_alone(backend):
    stored = np.repeat([pillow(file) for file in TAGGED[::8]], 8, axis=0)
    np.testing.assert_array_equal(decode(TAGGED, device=backend), stored)
    results = decode(TAGGED, decoders.image, device=backend, adjust_orientation=False)
    np.testing.assert_array_equal(results, stored)
    shapes = decode(
        TAGGED, fn.experimental.peek_image_shape, adjust_orientation=False, image_type=types.GRAY
    )
    np.testing.assert_array_equal(shapes, [[37, 51, 1]] * len(TAGGED))


def test_a_damaged_tag_means_upright():
    files = [tagged("JPEG", 9), tagged("JPEG", 6).replace(b"II*\0\x08\0\0", b"II*\0\x08\0\x77")]
    np.testing.assert_array_equal(decode(files, decoders.image), decode(files))


@pytest.mark.parametrize(
    ("decoder", "arguments"),
    [
        ("image_crop", {"crop": (20, 9), "crop_pos_x": 0.2, "crop_pos_y": 0.9}),
        ("image_slice", {"start": [3, 8], "shape": [30, 11]}),
        ("image_random_crop", {"seed": 5}),
    ],
)
def test_windows_lie_in_the_upright_image(backend, decoder, arguments):
    turned = [by_pillow("PNG", pixels=upright(file)) for file in TAGGED]
    expected = decode(turned, getattr(fn.decoders, decoder), **arguments)
    results = decode(TAGGED, getattr(decoders, decoder), device=backend, **arguments)
    for result, part in zip(results, expected, strict=True):
        np.testing.assert_array_equal(result, part, strict=True)


@pytest.mark.parametrize("dtype", [types.UINT8, types.UINT16, types.FLOAT])
def test_fusing_with_resize_and_crop_changes_no_value(device, backend, dtype):
    def shrink(x):
        return fn.crop(fn.resize(x, resize_shorter=24), crop=(9, 14), crop_pos_x=0.1)

    files = [*TAGGED, *(file for file, _ in WIDE_FILES.values())]
    images = decode(files, decoders.image, device=backend, dtype=dtype)
    fused = decode(files, lambda x: shrink(decoders.image(x, device=backend, dtype=dtype)))
    np.testing.assert_array_equal(fused, apply(shrink, images, device=device, layout="HWC"))


@pytest.mark.parametrize(
    ("dtype", "numpy_type", "white", "error"),
    [
        (types.UINT16, np.uint16, 65535, 1e-6),
        (types.INT16, np.int16, 32767, 0.51),
        (types.INT8, np.int8, 127, 0.51),
        (types.INT32, np.int32, 2**31 - 1, 256),
        (types.FLOAT, np.float32, 1, 2e-7),
        (types.FLOAT16, np.float16, 1, 3e-4),
    ],
)
def test_values_fill_the_range_of_the_type(backend, dtype, numpy_type, white, error):
    cases = [(file, upright(file) / 255) for file in TAGGED[::5]]
    cases += [(file, pixels / 65535) for file, pixels in WIDE_FILES.values()]
    results = decode([file for file, _ in cases], decoders.image, device=backend, dtype=dtype)
    for result, (_, fractions) in zip(results, cases, strict=True):
        assert result.dtype == numpy_type
        np.testing.assert_allclose(result, fractions * white, atol=error, rtol=0)


@pytest.mark.parametrize("kind", WIDE_FILES)
def test_sixteen_bits_in_every_colour_space(kind):
    file, rgb = WIDE_FILES[kind]
    np.testing.assert_array_equal(decode([file], decoders.image)[0], rgb >> 8)
    luma = rgb @ [0.299, 0.587, 0.114]
    studio = [
        16 * 257 + luma * 219 / 255,
        128 * 257 + (rgb[..., 2] - luma) / 1.772 * 224 / 255,
        128 * 257 + (rgb[..., 0] - luma) / 1.402 * 224 / 255,
    ]
    for to, expected in [
        (types.BGR, rgb[..., ::-1]),
        (types.GRAY, luma[..., None]),
        (types.YCbCr, np.stack(studio, axis=-1)),
    ]:
        (result,) = decode([file], decoders.image, dtype=types.UINT16, output_type=to)
        np.testing.assert_allclose(result, expected, atol=1, rtol=0)


def test_a_tiff_of_floats(backend):
    pixels = (WIDE / 40000 - 0.2).astype(np.float32)
    files = [by_tifffile(pixels, photometric="rgb", byteorder=order) for order in "<>"]
    floats = decode(files, decoders.image, device=backend, dtype=types.FLOAT)
    np.testing.assert_array_equal(floats, [pixels] * 2)
    (gray,) = decode(files[:1], decoders.image, device=backend, output_type=types.GRAY)
    luma = pixels @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(gray[..., 0], np.clip(luma * 255, 0, 255), atol=0.51)


def test_a_type_that_holds_no_brightness_is_refused():
    with pytest.raises((ValueError, RuntimeError), match=r"`dtype`.*is bool"):
        decode(TAGGED[:1], decoders.image, dtype=types.BOOL)
