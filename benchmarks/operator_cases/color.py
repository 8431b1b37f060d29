from functools import partial

import numpy as np
from nvidia.dali import fn, types

from . import FLOAT_IMAGE, IMAGE, Case, Data

MOSAIC = Data((720, 1280), (1080, 1920), np.uint8, "HW")
POINTS = Data((20_000, 2), (1_000_000, 2), np.float32)
TABLE = {"keys": list(range(256)), "values": [255 * (level / 255) ** 0.5 for level in range(256)]}
TWIST = partial(fn.color_twist, hue=20, saturation=1.2, contrast=0.8, brightness=1.1)
FROM_RGB = partial(fn.color_space_conversion, image_type=types.RGB)
DEBAYER = partial(fn.experimental.debayer, blue_position=[0, 0])


def clahe(images, **options):
    """Not a partial, so that DALI 1.53 can run the other cases."""
    return fn.clahe(images, tiles_x=8, tiles_y=8, clip_limit=2, **options)


CASES = [
    Case("brightness", partial(fn.brightness, brightness=1.2), (IMAGE,)),
    Case("contrast", partial(fn.contrast, contrast=1.2), (IMAGE,)),
    Case(
        "brightness_contrast of floats",
        partial(fn.brightness_contrast, brightness=1.2, contrast=0.8),
        (FLOAT_IMAGE,),
    ),
    Case("color_twist", TWIST, (IMAGE,)),
    Case("hsv to float", partial(fn.hsv, hue=20, saturation=1.2, dtype=types.FLOAT), (IMAGE,)),
    Case("hue", partial(fn.hue, hue=20), (IMAGE,)),
    Case("saturation", partial(fn.saturation, saturation=1.2), (IMAGE,)),
    Case("color_space_conversion to grey", partial(FROM_RGB, output_type=types.GRAY), (IMAGE,)),
    Case("color_space_conversion to BGR", partial(FROM_RGB, output_type=types.BGR), (IMAGE,)),
    Case("color_space_conversion to YCbCr", partial(FROM_RGB, output_type=types.YCbCr), (IMAGE,)),
    Case("coord_transform", partial(fn.coord_transform, MT=[0.8, 0.6, 5, -0.6, 0.8, 7]), (POINTS,)),
    Case("lookup_table", partial(fn.lookup_table, dtype=types.UINT8, **TABLE), (IMAGE,)),
    Case("lookup_table to float", partial(fn.lookup_table, **TABLE), (IMAGE,)),
    Case("equalize", fn.experimental.equalize, (IMAGE,)),
    Case("clahe", clahe, (IMAGE,), is_common=False),
    Case("clahe of each channel", partial(clahe, luma_only=False), (IMAGE,), is_common=False),
    Case("jpeg_compression_distortion", fn.jpeg_compression_distortion, (IMAGE,), is_common=False),
    Case("debayer", DEBAYER, (MOSAIC,), is_common=False),
    *(
        Case(
            f"debayer {name}",
            partial(DEBAYER, algorithm=name),
            (MOSAIC,),
            ("cpu",),
            is_common=False,
        )
        for name in ("edgeaware_ocv", "gray_ocv", "vng_ocv")
    ),
]
