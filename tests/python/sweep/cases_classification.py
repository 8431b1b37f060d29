"""The operators of classification pipelines."""

import numpy as np
from sweep_case import Case, arrays

SHAPES = {
    "HWC": [(21, 34, 3), (40, 17, 3)],
    "CHW": [(3, 21, 34), (3, 40, 17)],
    "FHWC": [(2, 21, 34, 3), (3, 18, 17, 3)],
    "DHWC": [(6, 21, 34, 1), (9, 18, 17, 1)],
}


def cases(dali):
    fn, types = dali.fn, dali.types
    for layout, shapes in SHAPES.items():
        size = [5, 12, 14] if "D" in layout else [12, 14]
        order = list(range(len(layout)))[::-1]
        graphs = {
            "flip": lambda x: fn.flip(x, vertical=1),
            "crop": lambda x, size=size: fn.crop(x, crop=size, crop_pos_x=0.3),
            "slice": lambda x: fn.slice(x, start=[2, 3], shape=[9, 7]),
            "transpose": lambda x, order=order: fn.transpose(x, perm=order),
            "cast": lambda x: fn.cast(x, dtype=types.INT8),
            "resize": lambda x, size=size: fn.resize(x, size=size),
        }
        for dtype in (np.uint8, np.int16, np.float32):
            for name, graph in graphs.items():
                atol = 0 if name != "resize" else 1e-4 if dtype == np.float32 else 1
                title = f"{name} {layout} {dtype.__name__}"
                yield Case(title, graph, [arrays(shapes, dtype)], (layout,), atol)

    for layout in ("HWC", "DHWC"):
        for name, graph in {
            "slice": lambda x: fn.slice(x, start=[2, 3], shape=[9, 7]),
            "slice by name": lambda x: fn.slice(x, start=[2, 0], shape=[9, 1], axis_names="HC"),
            "resize": lambda x: fn.resize(x, size=[12, 14]),
            "resize_crop_mirror": lambda x: fn.resize_crop_mirror(x, size=[12, 14], crop=[8, 9]),
        }.items():
            batch = arrays(SHAPES[layout], np.uint8)
            yield Case(f"{name} unnamed {layout}", graph, [batch], atol=int("resize" in name))

    def window_of_mel_bands(x):
        bands = fn.mel_filter_bank(x, nfilter=8)
        return fn.reshape(fn.slice(bands, start=[2, 1], shape=[5, 4]), layout="ft")

    spectra = arrays([(65, 9), (65, 12)], np.float32)
    yield Case("slice mel bands", window_of_mel_bands, [spectra], ("ft",), atol=1e-5)
