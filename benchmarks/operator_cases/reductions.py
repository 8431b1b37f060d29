from functools import partial

import numpy as np
from nvidia.dali import fn

from . import FLOAT_IMAGE, IMAGE, VOLUME, Case, Data

MEL = Data((80, 1001), (80, 10_001), np.float32, "ft")

CASES = [
    Case("sum", fn.reductions.sum, (IMAGE,)),
    Case("sum of the channels", partial(fn.reductions.sum, axes=[2]), (IMAGE,), is_common=False),
    Case("mean of each channel", partial(fn.reductions.mean, axis_names="HW"), (IMAGE,)),
    Case("min", fn.reductions.min, (FLOAT_IMAGE,)),
    Case("max of each channel", partial(fn.reductions.max, axis_names="HW"), (IMAGE,)),
    Case("rms", fn.reductions.rms, (VOLUME,), is_common=False),
    Case(
        "std_dev",
        lambda x: fn.reductions.std_dev(x, fn.reductions.mean(x)),
        (VOLUME,),
        is_common=False,
    ),
    Case("normalize an image", partial(fn.normalize, axis_names="HW"), (IMAGE,)),
    Case("normalize mel bands", partial(fn.normalize, axes=[1]), (MEL,)),
    Case("normalize a batch", partial(fn.normalize, axes=[1], batch=True), (MEL,), is_common=False),
    Case("normalize by constants", partial(fn.normalize, mean=128.0, stddev=64.0), (IMAGE,)),
]
