"""Weights for sampling with replacement."""

from collections.abc import Callable
from typing import Any

from ..errors import BadValueError


def sample_weights(weights: Any, size: int, find_labels: Callable[[], Any]) -> bytes:
    """As float64, for `weights` that are "balanced" or a number for each sample."""
    import numpy as np

    if isinstance(weights, str):
        if weights != "balanced":
            raise BadValueError(f'`weights` must be "balanced" or numbers, not {weights!r}')
        labels = np.asarray(find_labels())
        if labels.size == 0 or labels.ndim != 1:
            raise BadValueError(
                'weights="balanced" needs a reader that lists its labels, such as readers.file, '
                "or a data set with `targets`, and labels that are one integer each; "
                "give a weight for each sample instead"
            )
        _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        weights = 1 / counts[classes]

    values = np.asarray(weights, np.float64)
    if values.shape != (size,):
        raise BadValueError(f"`weights` has shape {values.shape} for {size} samples")
    return values.tobytes()
