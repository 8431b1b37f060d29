"""Weights for sampling with replacement."""

from typing import Any

from .. import _native
from ..errors import BadValueError


def cumulative_weights(weights: Any, order: _native.EpochOrder) -> bytes:
    """As float64, for `weights` that are "balanced" or a number for each sample."""
    import numpy as np

    if isinstance(weights, str):
        if weights != "balanced":
            raise BadValueError(f'`weights` must be "balanced" or numbers, not {weights!r}')
        labels = np.frombuffer(order.labels(), np.int32)
        if labels.size == 0:
            raise BadValueError(
                'weights="balanced" needs a reader that lists its labels, such as readers.file, '
                "and labels that are one integer each; "
                "give a weight for each sample instead"
            )
        _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
        weights = 1 / counts[classes]

    values = np.asarray(weights, np.float64)
    if values.shape != (order.size,):
        raise BadValueError(f"`weights` has shape {values.shape} for {order.size} samples")
    if (bad := np.flatnonzero(~np.isfinite(values) | (values < 0))).size:
        raise BadValueError(f"`weights[{bad[0]}]` is {values[bad[0]]}; it must be 0 or more")
    if not values.any():
        raise BadValueError("`weights` are all 0")
    return bytes(np.cumsum(values / values.max()).data)
