"""Vector kernels that DALI has no counterpart of, here to be run on each instruction set."""

import numpy as np
from sweep_case import Case, arrays


def cases(dali):
    fn, types = dali.fn, dali.types
    ours = {"layouts": ("HWC",), "on_gpu": 0, "on_dali": False}
    images = arrays([(37, 70, 3), (1, 1, 3), (90, 33, 1)], np.uint8)
    for interp in (types.INTERP_LINEAR, types.INTERP_CUBIC, types.INTERP_LANCZOS3):
        for size in ([19, 23], [101, 75]):

            def resize(x, interp=interp, size=size):
                return fn.resize(x, size=size, interp_type=interp, match_pillow=True)

            yield Case(f"match_pillow {interp.name} {size}", resize, [images], **ours)

    labels = [np.array([label], np.int32) for label in range(3)]
    for dtype, atol in {np.uint8: 1, np.float16: 1e-3, np.float32: 1e-6}.items():
        yield Case(
            f"mixup {dtype.__name__}",
            lambda x, labels: fn.mixup(x, labels, num_classes=3, seed=3),
            [arrays([(21, 35, 3)] * 3, dtype), labels],
            atol=atol,
            **ours,
        )
