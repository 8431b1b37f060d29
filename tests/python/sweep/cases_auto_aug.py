"""Each standard augmentation at fixed magnitudes. The policies' own tests are in ../ops."""

import importlib

import numpy as np
from sweep_case import Case, arrays

EXACT = ["posterize", "solarize", "solarize_add", "invert", "identity"]
ROUNDED = ["brightness", "contrast", "color", "sharpness", "equalize", "auto_contrast"]
WARPS = ["shear_x", "shear_y", "rotate", "translate_x", "translate_y"]
WARPS += ["translate_x_no_shape", "translate_y_no_shape"]
SHAPES = {"HWC": [(21, 34, 3), (40, 17, 3)], "FHWC": [(2, 21, 34, 3), (3, 18, 17, 3)]}


def cases(dali):
    augmentations = importlib.import_module(f"{dali.__name__}.auto_aug.augmentations")
    core = importlib.import_module(f"{dali.__name__}.auto_aug.core")
    for layout, shapes in SHAPES.items():
        images = [image // 2 + 40 for image in arrays(shapes, np.uint8)]
        for name in EXACT + ROUNDED + WARPS:
            for bin, sign, options in [
                (1, 0, {}),
                (17, 1, {"fill_value": None}),
                (30, 0, {"fill_value": 7}),
            ]:

                def graph(x, name=name, bin=bin, sign=sign, options=options):
                    return getattr(augmentations, name)(
                        x,
                        magnitude_bin=core.signed_bin(bin, sign),
                        num_magnitude_bins=31,
                        shape=(21, 17),
                        **options,
                    )

                atol = 0 if name in EXACT else 1
                yield Case(f"{name} {layout} {bin}", graph, [images], (layout,), atol)
