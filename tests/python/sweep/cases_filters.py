"""The linear filters. DALI's CPU build has no rank filters, so SciPy alone checks those."""

import numpy as np
from sweep_case import Case, arrays

SHAPES = {
    "": [(40,), (3,)],
    "HWC": [(21, 34, 3), (2, 17, 3)],
    "CHW": [(3, 21, 14), (3, 10, 17)],
    "FHWC": [(2, 11, 14, 3), (2, 8, 17, 3)],
    "FCHW": [(2, 2, 11, 14), (2, 2, 8, 17)],
    "CDHW": [(1, 6, 11, 14), (1, 9, 8, 17)],
}


def separable_cases(fn, types, layout, shapes):
    axes = len(layout.strip("FC")) or 1
    sizes = [5, 3, 7][:axes]
    graphs = {
        "gaussian_blur sigma": lambda x: fn.gaussian_blur(x, sigma=[1.3, 0.6, 2.0][:axes]),
        "gaussian_blur window": lambda x: fn.gaussian_blur(x, window_size=sizes),
        "gaussian_blur both": lambda x: fn.gaussian_blur(x, window_size=9, sigma=5.0),
        "laplacian": lambda x: fn.laplacian(x, scale=1 / 64),
        "laplacian normalized": lambda x: fn.laplacian(
            x, window_size=sizes, normalized_kernel=True
        ),
        "laplacian smoothed": lambda x: fn.laplacian(
            x, window_size=sizes, smoothing_size=[1, 5, 3][:axes], scale=[1e-3, 2e-3, 4e-3][:axes]
        ),
    }
    for name, graph in graphs.items():
        for dtype in (np.uint8, np.int16, np.float32):
            atol = 1e-4 if dtype == np.float32 else 1
            title = f"{name} {layout} {dtype.__name__}"
            yield Case(title, graph, [arrays(shapes, dtype)], (layout,), atol)
    yield Case(
        f"gaussian_blur {layout} to float",
        lambda x: fn.gaussian_blur(x, sigma=1.0, dtype=types.FLOAT),
        [arrays(shapes, np.uint8)],
        (layout,),
        1e-3,
    )


def filter_cases(fn, types, layout, shapes):
    weights = [w / w.sum() for w in arrays([(3, 3), (2, 6)], np.float32)]
    options = [{"border": b} for b in ("reflect_1001", "wrap", "clamp", "constant")]
    options += [{}, {"mode": "valid"}, {"anchor": [1, 0]}, {"dtype": types.FLOAT}]
    for number, arguments in enumerate(options):
        for dtype in (np.uint8, np.float32):
            yield Case(
                f"filter {number} {layout} {dtype.__name__}",
                lambda *inputs, arguments=arguments: fn.experimental.filter(*inputs, **arguments),
                [arrays(shapes, dtype), weights, arrays([(), ()], dtype)],
                (layout,),
                1e-4 if dtype == np.float32 else 1,
            )


def cases(dali):
    fn, types = dali.fn, dali.types
    for layout, shapes in SHAPES.items():
        yield from separable_cases(fn, types, layout, shapes)
        if layout.strip("FC") == "HW":
            yield from filter_cases(fn, types, layout, shapes)
    yield Case(
        "laplacian per frame",
        lambda x, size: fn.laplacian(x, window_size=fn.per_frame(size), normalized_kernel=True),
        [arrays(SHAPES["FHWC"], np.float32), [np.int32([3, 7]), np.int32([9, 5])]],
        ("FHWC",),
        1e-4,
    )
