from typing import Any

import numpy as np
from nvidia.dali import fn, types

from . import FLOAT_IMAGE, IMAGE, Case, Data

SHEAR = [1.0, 0.2, -30.0, 0.05, 1.0, -10.0]
VOLUME = Data((64, 64, 64, 1), (128, 128, 128, 1), np.float32, "DHWC")
MATRIX = Data((2, 3), (2, 3), np.float32)


def transforms(matrix: Any) -> Any:
    t = fn.transforms
    moved = t.translation(t.scale(matrix, scale=[2.0, 3.0]), offset=[4.0, 5.0])
    return t.combine(t.rotation(moved, angle=30.0), t.shear(shear=[0.1, 0.2]))


CASES = [
    Case("warp_affine", lambda x: fn.warp_affine(x, matrix=SHEAR, fill_value=128), (IMAGE,)),
    Case(
        "warp_affine nearest",
        lambda x: fn.warp_affine(x, matrix=SHEAR, interp_type=types.INTERP_NN),
        (IMAGE,),
    ),
    Case("warp_affine float", lambda x: fn.warp_affine(x, matrix=SHEAR), (FLOAT_IMAGE,)),
    Case("rotate", lambda x: fn.rotate(x, angle=20.0, fill_value=0), (IMAGE,)),
    Case(
        "rotate volume",
        lambda x: fn.rotate(x, angle=20.0, axis=[1.0, 2.0, 3.0], keep_size=True),
        (VOLUME,),
    ),
    Case("transforms", transforms, (MATRIX,), ("cpu",)),
    Case("water", fn.water, (IMAGE,), is_common=False),
    Case("sphere", fn.sphere, (IMAGE,), is_common=False),
    Case("jitter", fn.jitter, (IMAGE,), ("gpu",), is_common=False),
]
