import numpy as np
from nvidia.dali import math

from . import FLOAT_IMAGE, IMAGE, Case, Data


def fractions(shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(1).random(shape)


FRACTIONS = Data(FLOAT_IMAGE.shape, FLOAT_IMAGE.gpu_shape, np.float32, "HWC", fractions)
MASK = Data((*FRACTIONS.shape[:2], 1), (*FRACTIONS.gpu_shape[:2], 1), np.float32, "HWC", fractions)
COIN = Data((), (), np.bool_)
MEAN = np.array([124, 116, 104], np.float32)

CASES = [
    Case("uint8 + uint8", lambda x: x + x, (IMAGE,)),
    Case("bool scalar * uint8", lambda x, coin: coin * x, (IMAGE, COIN)),
    Case("uint8 / 255", lambda x: x / 255, (IMAGE,)),
    Case("uint8 // 3", lambda x: x // 3, (IMAGE,)),
    Case("uint8 - channel means", lambda x: x - MEAN, (IMAGE,)),
    Case("float * scalar", lambda x: x * 0.5, (FRACTIONS,)),
    Case("float - channel means", lambda x: x - MEAN, (FRACTIONS,)),
    Case("float * pixel mask", lambda x, mask: x * mask, (FRACTIONS, MASK)),
    Case("float > scalar", lambda x: x > 0.5, (FRACTIONS,)),
    Case("float ** scalar", lambda x: x**2.2, (FRACTIONS,)),
    Case("clamp", lambda x: math.clamp(x, 0.2, 0.8), (FRACTIONS,)),
    *(Case(name, getattr(math, name), (FRACTIONS,)) for name in ("sqrt", "exp", "log")),
    *(
        Case(name, getattr(math, name), (FRACTIONS,), is_common=False)
        for name in ("log10", "sin", "tanh")
    ),
]
