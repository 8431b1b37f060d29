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
