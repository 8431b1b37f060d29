"""The process's random generators, which samplers and transforms in Python draw from."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


def global_states() -> dict[str, Any]:
    """In types that `torch.load` takes without trusting the file."""
    numpy: Any = np.random.get_state()
    return {
        "torch": torch.get_rng_state(),
        "python": random.getstate(),
        "numpy": (numpy[0], numpy[1].tolist(), *numpy[2:]),
    }


def set_global_states(states: dict[str, Any]) -> None:
    version, words, spare = states["python"]
    torch.set_rng_state(states["torch"].cpu())
    random.setstate((version, tuple(words), spare))
    np.random.set_state(tuple(states["numpy"]))


@contextmanager
def kept_generators() -> Iterator[None]:
    states = global_states()
    try:
        yield
    finally:
        set_global_states(states)
