import numpy as np
from nvidia.dali import fn

from . import IMAGE, VOLUME, Case

SHARPEN = np.array([[-1, -1, -1], [-1, 21, -1], [-1, -1, -1]], np.float32) / 13

CASES = [
    Case("gaussian_blur", lambda x: fn.gaussian_blur(x, sigma=1.0), (IMAGE,)),
    Case("gaussian_blur, window 23", lambda x: fn.gaussian_blur(x, window_size=23), (IMAGE,)),
    Case("gaussian_blur of a volume", lambda x: fn.gaussian_blur(x, sigma=1.0), (VOLUME,)),
    Case("filter", lambda x: fn.experimental.filter(x, SHARPEN), (IMAGE,)),
    Case("laplacian", fn.laplacian, (IMAGE,), is_common=False),
]

# Some builds of DALI lack these, and the others run them only on the GPU.
CASES += [
    Case(name, getattr(fn.experimental, name), (IMAGE,), ("gpu",), is_common=False)
    for name in ("dilate", "median_blur")
    if hasattr(fn.experimental, name)
]
