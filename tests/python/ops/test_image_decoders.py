"""decoders.image, decoders.image_random_crop and peek_image_shape."""

import io

import numpy as np
import pytest
from PIL import Image

from headrace import fn, ops, types
from helpers import apply, run_graph, samples_of


def encode(height, width, mode="RGB", kind="JPEG"):
    pixels = np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(file, kind)
    return np.frombuffer(file.getvalue(), np.uint8)


def pillow(file, mode="RGB"):
    return np.array(Image.open(io.BytesIO(file.tobytes())).convert(mode))


FILES = [encode(45, 70), encode(64, 33, "L"), encode(20, 31, "RGBA", "PNG"), encode(1, 1)]


def test_decodes_as_pillow_does(backend):
    rgb, bgr = run_graph(
        lambda x: [
            fn.decoders.image(x, device=backend, output_type=to) for to in (None, types.BGR)
        ],
        FILES,
    )
    assert rgb.layout() == "HWC"
    for file, forward, backward in zip(FILES, samples_of(rgb), samples_of(bgr), strict=True):
        np.testing.assert_array_equal(forward, pillow(file), strict=True)
        np.testing.assert_array_equal(backward, pillow(file)[..., ::-1])


def test_hints_and_the_old_name_change_nothing(backend):
    decoder = ops.ImageDecoder(
        device=backend,
        hw_decoder_load=0.9,
        cache_size=10,
        cache_type="largest",
        device_memory_padding=2**31,
    )
    np.testing.assert_array_equal(apply(decoder, FILES)[0], pillow(FILES[0]))


def test_fast_idct_is_close_but_not_the_same():
    (result,) = apply(lambda x: fn.decoders.image(x, use_fast_idct=True), FILES[:1])
    assert 0 < np.abs(result.astype(int) - pillow(FILES[0])).mean() < 2


def test_a_random_crop_is_a_part_of_the_image(backend):
    crops = apply(lambda x: fn.decoders.image_random_crop(x, device=backend), FILES * 4)
    for file, crop in zip(FILES * 4, crops, strict=True):
        parts = np.lib.stride_tricks.sliding_window_view(pillow(file), crop.shape)
        assert (parts == crop).all(axis=(2, 3, 4, 5)).any()
    assert len({crop.shape for crop in crops[::4]}) > 1


@pytest.mark.parametrize("decoder", ["image", "image_random_crop"])
def test_fusing_with_resize_and_crop_changes_no_value(device, backend, decoder):
    def decode(x):
        return getattr(fn.decoders, decoder)(x, device=backend, seed=3)

    def shrink(x):
        return fn.crop(
            fn.resize(x, resize_shorter=24, interp_type=types.INTERP_CUBIC), crop=(9, 14)
        )

    apart = apply(shrink, apply(decode, FILES), device=device, layout="HWC")
    np.testing.assert_array_equal(apply(lambda x: shrink(decode(x)), FILES), apart)


@pytest.mark.parametrize(
    ("dtype", "expected"), [(None, np.int64), (types.UINT32, np.uint32), (types.FLOAT, np.float32)]
)
def test_peek_image_shape(dtype, expected):
    shapes = apply(lambda x: fn.peek_image_shape(x, dtype=dtype), FILES)
    stored = np.array([[45, 70, 3], [64, 33, 1], [20, 31, 4], [1, 1, 3]], expected)
    np.testing.assert_array_equal(shapes, stored, strict=True)


def test_peek_image_shape_refuses_a_type_that_sizes_overflow():
    with pytest.raises(RuntimeError, match="32 or 64 bits"):
        apply(lambda x: fn.peek_image_shape(x, dtype=types.UINT8), FILES)


@pytest.mark.parametrize("data", [FILES[0][None], FILES[0].astype(np.int16)], ids=["2-D", "int16"])
def test_the_input_must_be_bytes(data):
    for operator in (fn.decoders.image, fn.decoders.image_random_crop, fn.peek_image_shape):
        with pytest.raises(RuntimeError, match="the bytes of a file"):
            apply(operator, [data])
