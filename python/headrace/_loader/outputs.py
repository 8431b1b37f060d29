"""Turns batches into a framework's arrays, without a copy."""

from collections.abc import Callable
from typing import Any

from ..errors import BadValueError

Convert = Callable[[Any], Any]


def _importer(framework: str) -> Convert:
    if framework == "torch":
        from ..tensors._torch import share

        return lambda tensor: share(tensor._handle)
    if framework == "jax":
        import jax.numpy

        return jax.numpy.from_dlpack
    if framework == "numpy":
        import numpy

        return lambda tensor: numpy.asarray(tensor.as_cpu())
    raise BadValueError(f'`framework` must be "torch", "jax", "numpy" or None, not {framework!r}')


def converter(framework: str | None) -> Callable[[Any, bool], Any]:
    """Samples of one shape become one array unless they are called ragged, and others a list."""
    if framework is None:
        return lambda batch, is_ragged: batch
    try:
        convert = _importer(framework)
    except ImportError as error:
        raise ImportError(
            f'the Loader cannot import {framework} ({error}); install it, or pass framework="numpy"'
        ) from error

    def convert_batch(batch: Any, is_ragged: bool) -> Any:
        if is_ragged or not batch.is_dense_tensor():
            return list(map(convert, batch))
        return convert(batch.as_tensor())

    return convert_batch
