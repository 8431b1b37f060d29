"""Turns batches into a framework's arrays, without a copy."""

from collections.abc import Callable
from typing import Any, Protocol

from .. import _native
from ..errors import BadValueError

FRAMEWORKS = ("torch", "jax", "numpy", None)


class Receiver(Protocol):
    def dense(self, batch: Any) -> Any: ...
    def ragged(self, batch: Any) -> list[Any]: ...


class _ByFunction(Receiver):
    def __init__(self, convert: Callable[[Any], Any]) -> None:
        self._convert = convert

    def dense(self, batch: Any) -> Any:
        return self._convert(batch.as_tensor())

    def ragged(self, batch: Any) -> list[Any]:
        return list(map(self._convert, batch))


def _receiver(framework: str, pipeline: _native.Pipeline) -> Receiver:
    if framework == "torch":
        from ..tensors import _torch

        return _torch.Receiver(pipeline)
    if framework == "jax":
        import jax.numpy

        return _ByFunction(jax.numpy.from_dlpack)
    import numpy

    return _ByFunction(lambda tensor: numpy.asarray(tensor.as_cpu()))


def check_framework(framework: str | None) -> None:
    if framework not in FRAMEWORKS:
        raise BadValueError(
            f'`framework` must be "torch", "jax", "numpy" or None, not {framework!r}'
        )


def converter(framework: str | None, pipeline: _native.Pipeline) -> Callable[[Any, bool], Any]:
    """Samples of one shape become one array unless they are called ragged, and others a list."""
    if framework is None:
        return lambda batch, is_ragged: batch
    try:
        receiver = _receiver(framework, pipeline)
    except ImportError as error:
        raise ImportError(
            f'the Loader cannot import {framework} ({error}); install it, or pass framework="numpy"'
        ) from error

    def convert(batch: Any, is_ragged: bool) -> Any:
        is_dense = not is_ragged and batch.is_dense_tensor()
        return receiver.dense(batch) if is_dense else receiver.ragged(batch)

    return convert
