"""Random operators. DALI draws other numbers, so it is compared only where chance plays no part."""

import numpy as np
from sweep_case import Case, arrays

SHAPES = [(21, 35, 3), (1, 1, 3), (40, 17, 3)]
DTYPES = (np.uint8, np.int8, np.uint16, np.int32, np.float32, np.float64)


def cases(dali):
    fn, noise = dali.fn, dali.fn.noise
    certain = {
        "normal mean": lambda x: fn.random.normal(x, mean=2.5, stddev=0.0),
        "gaussian mean": lambda x: noise.gaussian(x, mean=3.0, stddev=0.0),
        "all salt": lambda x: noise.salt_and_pepper(x, prob=1.0, salt_vs_pepper=1.0),
        "all pepper": lambda x: noise.salt_and_pepper(x, prob=1.0, salt_vs_pepper=0.0),
    }
    uncertain = {
        "normal": lambda x: fn.random.normal(x, mean=1.0, stddev=3.0, seed=3),
        "gaussian": lambda x: noise.gaussian(x, stddev=10.0, seed=3),
        "shot": lambda x: noise.shot(x, factor=4.0, seed=3),
        "salt_and_pepper": lambda x: noise.salt_and_pepper(x, prob=0.3, seed=3),
    }
    for dtype in DTYPES:
        batch = [values.astype(dtype) for values in arrays(SHAPES, np.uint8)]
        for name, graph in certain.items():
            yield Case(
                f"{name} {dtype.__name__}", graph, [batch], ("HWC",), on_dali=dtype != np.float64
            )
        for name, graph in uncertain.items():
            # A draw at the edge between two integers may fall on either side.
            outliers = 0 if name == "salt_and_pepper" else 0.002
            title = f"{name} {dtype.__name__}"
            yield Case(title, graph, [batch], ("HWC",), 1e-3, outliers=outliers, on_dali=False)
