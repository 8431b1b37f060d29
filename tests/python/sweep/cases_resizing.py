"""The relatives of `resize`.

DALI's tensor_resize resizes only the first sample of these batches, and its resize_crop_mirror
agrees with its own resize, crop and flip only where the spatial axes come first.
"""

from functools import partial

import numpy as np
from sweep_case import Case, arrays

SHAPES = {
    "HWC": [(21, 34, 3), (40, 17, 3)],
    "FCHW": [(2, 3, 21, 34), (1, 3, 18, 17)],
    "DHWC": [(6, 21, 34, 1), (9, 18, 17, 1)],
}
TENSOR_OPTIONS = [
    {"scales": [0.75, 1.3]},
    {"scales": [0.75, 1.3], "alignment": [0, 1], "size_rounding": "truncate"},
    {"scales": [0.75, 1.3], "subpixel_scale": False, "size_rounding": "ceil"},
    {"scales": [-0.5, 0]},
    {"scales": [0.55, 1], "roi_start": [8, 1], "roi_end": [3, 7], "alignment": 0},
    {"scales": 2, "max_size": 12},
    {"sizes": [4.3], "axes": [-1]},
    {"sizes": [4, 4], "mode": "not_larger"},
    {"sizes": [12, 5], "mode": "not_smaller"},
    {"sizes": [4, 0], "mode": "stretch"},
]


def cases(dali):
    fn = dali.fn
    for layout, shapes in SHAPES.items():
        crop = [5, 12, 14] if "D" in layout else [12, 14]
        options = {"crop": crop, "crop_pos_x": 0.3, "resize_shorter": 13}
        graphs = {
            "resize_crop_mirror": partial(fn.resize_crop_mirror, mirror=1, **options),
            "fast": partial(fn.fast_resize_crop_mirror, mirror=6, **options),
            "tensor": partial(fn.experimental.tensor_resize, sizes=[9, 40], axis_names="HW"),
        }
        for dtype, atol in ((np.uint8, 1), (np.float32, 1e-4)):
            for name, graph in graphs.items():
                title = f"{name} {layout} {dtype.__name__}"
                batch = arrays(shapes[:1] if name == "tensor" else shapes, dtype)
                on_dali = name == "tensor" or layout != "FCHW"
                yield Case(title, graph, [batch], (layout,), atol, on_dali=on_dali)
    for options in TENSOR_OPTIONS:
        graph = partial(fn.experimental.tensor_resize, **options)
        yield Case(f"tensor {options}", graph, [arrays([(10, 7)], np.float32)], atol=1e-4)
