"""What benchmarks/operators.py times. Each module here has a list `CASES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Data:
    """One input. The GPU gets larger samples, so that launching is not what is timed."""

    shape: tuple[int, ...]
    gpu_shape: tuple[int, ...]
    dtype: Any
    layout: str = ""
    make: Callable[[tuple[int, ...]], Any] | None = None  # one sample of a shape; noise if None


@dataclass(frozen=True)
class Case:
    name: str
    graph: Callable[..., Any]  # takes a node for each input
    inputs: tuple[Data, ...]
    devices: tuple[str, ...] = ("cpu", "gpu")
    is_common: bool = True  # among the operators that most scripts use, which the mean covers
    has_conditions: bool = False


IMAGE = Data((375, 500, 3), (1080, 1920, 3), np.uint8, "HWC")
FLOAT_IMAGE = Data((375, 500, 3), (720, 1280, 3), np.float32, "HWC")
VOLUME = Data((1, 96, 96, 96), (1, 128, 128, 128), np.float32, "CDHW")
AUDIO = Data((160_000,), (1_600_000,), np.float32)
