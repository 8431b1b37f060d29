"""Warps and the matrices that drive them."""

from functools import partial

import numpy as np
from sweep_case import Case, arrays

SHAPES = {
    "HWC": [(21, 70, 3), (18, 17, 3)],
    "FHWC": [(3, 10, 21, 1), (2, 18, 17, 1)],
    "DHWC": [(6, 11, 14, 2), (9, 8, 7, 2)],
    "FDHWC": [(3, 4, 7, 10, 1), (2, 5, 6, 7, 1)],
}
PLANE = [0.913, 0.217, -1.31, -0.171, 1.093, 2.23]
SPACE = [0.913, 0.217, 0.11, -1.31, -0.171, 1.093, 0.07, 0.23, 0.13, -0.09, 0.87, 0.41]
TOLERANCE = {np.uint8: 1, np.int16: 8, np.float32: 1e-4}


def floats(*samples):
    return [np.float32(sample) for sample in samples]


def warps(fn, types):
    for layout, shapes in SHAPES.items():
        matrix, axis = (SPACE, {"axis": [1, 2, 3]}) if "D" in layout else (PLANE, {})
        size = [5, 12, 14.4] if "D" in layout else [12, 14.4]
        nearest = {"interp_type": types.INTERP_NN}
        affine, rotate = partial(fn.warp_affine, matrix=matrix), partial(fn.rotate, **axis)
        graphs = {
            "affine": affine,
            "affine forward": partial(affine, inverse_map=False, size=size, fill_value=7),
            "affine nearest": partial(affine, fill_value=7, **nearest),
            "rotate": partial(rotate, angle=33, fill_value=0),
            "rotate kept": partial(rotate, angle=-100, keep_size=True, **nearest),
        }
        for dtype, atol in TOLERANCE.items():
            for name, graph in graphs.items():
                title = f"{name} {layout} {dtype.__name__}"
                yield Case(title, graph, [arrays(shapes, dtype)], (layout,), atol, outliers=0.005)
        for dtype, to in ((np.uint8, types.FLOAT), (np.float32, types.UINT8)):
            graph = partial(rotate, angle=20, size=size, dtype=to)
            atol = 0.01 if dtype == np.uint8 else 1
            title = f"rotate {layout} from {dtype.__name__}"
            yield Case(title, graph, [arrays(shapes, dtype)], (layout,), atol)


def canvases(fn):
    images = arrays([(10, 21, 4), (11, 20, 4)], np.uint8)
    for angle in (0, 0.01, 0.2, 44, 45, 46, 90, 135, 180, 225, 270, 315, -45, -135, 405):
        yield Case(f"canvas {angle}", partial(fn.rotate, angle=angle), [images], ("HWC",), 1)
    volumes = arrays([(4, 7, 10, 1), (5, 8, 3, 1)], np.uint8)
    for axis in ([0, 0, 1], [1, 1, 1], [3, 1, -1], [1, 2, 0], [-2, 5, 3]):
        for angle in (30, 90, 120, 170):
            graph = partial(fn.rotate, angle=angle, axis=axis)
            yield Case(f"canvas {angle} {axis}", graph, [volumes], ("DHWC",), 1, on_gpu=0)


def per_frame(fn):
    t, each = fn.transforms, fn.per_frame
    batches = [arrays(SHAPES["FHWC"], np.uint8), floats([10, 80, 30], [0, 90])]
    graphs = {
        "rotate": lambda x, a: fn.rotate(x, angle=each(a)),
        "matrix": lambda x, a: fn.warp_affine(x, matrix=t.rotation(angle=each(a), center=[4, 5])),
        "matrix input": lambda x, a: fn.warp_affine(x, t.rotation(angle=each(a)), fill_value=1),
    }
    for name, graph in graphs.items():
        yield Case(f"per frame {name}", graph, batches, ("FHWC",), 1)


def distortions(fn, types):
    waves = {"ampl_x": 2.3, "ampl_y": 1.7, "freq_x": 0.5, "freq_y": 0.9, "phase_x": 2, "phase_y": 4}
    effects = {"water": partial(fn.water, **waves), "sphere": fn.sphere, "jitter": fn.jitter}
    for name, effect in effects.items():
        for dtype in (np.uint8, np.float32):
            for kind in ("NN", "LINEAR"):
                effect = partial(effect, fill_value=3, interp_type=getattr(types, f"INTERP_{kind}"))
                yield Case(
                    f"{name} {kind} {dtype.__name__}",
                    lambda x, mask, effect=effect: [effect(x), effect(x, mask=mask)],
                    [arrays(SHAPES["HWC"], dtype), [np.array(m, np.int32) for m in (0, 1)]],
                    ("HWC",),
                    TOLERANCE[dtype] * (4 if dtype == np.float32 else 1),
                    outliers=0.005,
                    on_dali=name != "jitter",
                )


def transforms(fn):
    t = fn.transforms
    steps = {
        "translation": partial(t.translation, offset=[3, -4]),
        "scale": partial(t.scale, scale=[2, -0.5], center=[1, 7]),
        "scale ndim": partial(t.scale, scale=3, ndim=2),
        "rotation": partial(t.rotation, angle=33, center=[5, 6]),
        "shear": partial(t.shear, shear=[0.3, -2], center=[3, 4]),
        "shear angles": partial(t.shear, angles=[20, -50]),
        "crop": partial(t.crop, from_start=[3, 1], from_end=[1, 2], to_end=5),
        "crop absolute": partial(t.crop, from_start=[3, 1], to_start=7, from_end=2, absolute=True),
    }
    graphs = {
        name: lambda m, step=step: [step(), step(m), step(m, reverse_order=True)]
        for name, step in steps.items()
    }
    graphs["space"] = lambda _: t.shear(
        t.rotation(angle=70, axis=[1, -2, 3], center=[1, 2, 3]), shear=[1, 2, 3, 4, 5, 6]
    )
    graphs["combine"] = lambda m: [
        t.combine(m, steps["shear"](), steps["scale"](), reverse_order=order)
        for order in (False, True)
    ]
    graphs["per frame"] = lambda m: t.combine(t.translation(m, offset=fn.per_frame(m[:, :2])), m)
    matrices = arrays([(2, 3)] * 2, np.float32)
    for name, graph in graphs.items():
        yield Case(f"transforms {name}", graph, [matrices], atol=2e-5, rtol=1e-5, on_gpu=0)


def cases(dali):
    yield from warps(dali.fn, dali.types)
    yield from canvases(dali.fn)
    yield from per_frame(dali.fn)
    yield from distortions(dali.fn, dali.types)
    yield from transforms(dali.fn)
