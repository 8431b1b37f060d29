"""The operators that change colours."""

from functools import partial
from itertools import permutations

import numpy as np
from sweep_case import Case, arrays

SIZES = {"HWC": [(21, 34), (5, 3)], "FHWC": [(2, 9, 7), (3, 4, 5)], "DHWC": [(3, 6, 5), (1, 2, 9)]}


def images(layout, dtype, channels=3):
    return arrays([(*size, channels) for size in SIZES[layout]], dtype)


def adjustments(fn, types):
    graphs = {
        "brightness": partial(fn.brightness, brightness=1.3, brightness_shift=-0.1),
        "contrast": partial(fn.contrast, contrast=0.6),
        "contrast_center": partial(fn.contrast, contrast=1.4, contrast_center=90),
        "brightness_contrast": partial(fn.brightness_contrast, brightness=0.8, contrast=1.7),
        "color_twist": partial(
            fn.color_twist, hue=70, saturation=1.2, contrast=0.7, brightness=1.1
        ),
        "hsv": partial(fn.hsv, hue=-200, saturation=0.4, value=1.2),
        "hue": partial(fn.hue, hue=33),
        "saturation": partial(fn.saturation, saturation=1.8),
    }
    kinds = [
        ("HWC", np.uint8, None, 1, 0),
        ("FHWC", np.uint8, types.FLOAT, 1e-3, 0),
        ("DHWC", np.int16, types.INT16, 1, 0),
        ("HWC", np.int32, types.FLOAT, 4096, 1e-6),
        ("HWC", np.float32, None, 1e-5, 1e-6),
        ("HWC", np.float32, types.UINT8, 1, 0),
    ]
    for name, graph in graphs.items():
        for layout, dtype, out, atol, rtol in kinds:
            title = (
                f"{name} {layout} {dtype.__name__} to {out.name if out is not None else 'default'}"
            )
            yield Case(
                title, partial(graph, dtype=out), [images(layout, dtype)], (layout,), atol, rtol
            )

    def per_frame(x, gain):
        return fn.color_twist(x, brightness=fn.per_frame(gain), hue=20)

    gains = arrays([(2,), (3,)], np.float32)
    yield Case("per frame", per_frame, [images("FHWC", np.uint8), gains], ("FHWC",), 1)


def conversions(fn, types):
    for source, target in permutations(["RGB", "BGR", "GRAY", "YCbCr"], 2):
        spaces = {"image_type": getattr(types, source), "output_type": getattr(types, target)}
        batch = images("HWC", np.uint8, 1 if source == "GRAY" else 3)
        atol = 1 if "YCbCr" in (source, target) else 0
        yield Case(
            f"{source} to {target}",
            partial(fn.color_space_conversion, **spaces),
            [batch],
            atol=atol,
        )


def points(fn, types):
    maps = {
        "none": {},
        "scalars": {"M": 2.0, "T": 0.5},
        "projection": {"M": [1.0, 2, 3, -1, 0.5, 0], "T": [4.0, 5]},
        "scalar MT": {"MT": 3.0},
        "MT": {"MT": [0.25, 0.5, 0.75, 1]},
    }
    for name, arguments in maps.items():
        for dtype, out in [
            (np.float32, types.FLOAT),
            (np.uint8, types.FLOAT),
            (np.int16, types.INT16),
        ]:
            graph = partial(fn.coord_transform, dtype=out, **arguments)
            batch = arrays([(17, 3), (2, 3)], dtype)
            yield Case(f"coord_transform {name} {dtype.__name__}", graph, [batch], atol=1e-5)


def tables(fn, types):
    table = {"keys": [0, 3, 3, 200, 900], "values": [2.5, 1, -4.5, 300, 9], "default_value": 1.5}
    for dtype in (np.uint8, np.int8, np.int16, np.uint32, np.int64):
        batch = [np.arange(-50, 1000).astype(dtype), np.zeros(1, dtype)]
        for out in (types.UINT8, types.INT32, types.FLOAT16, types.FLOAT64, types.BOOL):
            graph = partial(fn.lookup_table, dtype=out, **table)
            yield Case(f"lookup_table {dtype.__name__} to {out.name}", graph, [batch])
    for layout in ("HW", "HWC", "CHW", "FHW", "FHWC", "FCHW"):
        shape = [{"F": 2, "C": 3, "H": 19, "W": 23}[axis] for axis in layout]
        batch = [x // 3 + 20 for x in arrays([shape, shape], np.uint8)]
        yield Case(f"equalize {layout}", fn.experimental.equalize, [batch], (layout,))


def mosaics(fn, types):
    for algorithm in ("bilinear_ocv", "edgeaware_ocv", "gray_ocv", "vng_ocv", "default_npp"):
        for dtype, position in [(np.uint8, [0, 1]), (np.uint8, [1, 1]), (np.uint16, [1, 0])]:
            if algorithm == "vng_ocv" and dtype == np.uint16:
                continue
            graph = partial(fn.experimental.debayer, algorithm=algorithm, blue_position=position)
            batch = arrays([(2, 8, 90), (1, 4, 6)], dtype)
            title = f"debayer {algorithm} {dtype.__name__} {position}"
            on_dali = algorithm not in ("vng_ocv", "default_npp")
            yield Case(title, graph, [batch], ("FHW",), on_dali=on_dali)


def compression(fn, types):
    for layout, quality in [("HWC", 7), ("HWC", 100), ("FHWC", 60)]:
        graph = partial(fn.jpeg_compression_distortion, quality=quality)
        yield Case(f"jpeg {layout} {quality}", graph, [images(layout, np.uint8)], (layout,))


def cases(dali):
    for group in (adjustments, conversions, points, tables, mosaics, compression):
        yield from group(dali.fn, dali.types)
