"""Operators that need JAX."""

import functools
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import jax
from jax.sharding import Sharding

from ..._base.arrays import import_batch
from ..._callbacks.function import TensorLists, current
from ..._callbacks.operators import add_function
from ..._graph.call import infer_device
from ...errors import BadTypeError, BadValueError
from ...tensors._batch import TensorList, wrap_output
from ._arrays import Pieces, pieces_of, to_jax

__all__ = ["jax_function"]

_DISPLAY_NAME = "plugin.jax.fn.jax_function"


def _to_batch(array: Any, is_sharded: bool, like: TensorList[Any] | None) -> TensorList[Any]:
    if not isinstance(array, jax.Array):
        raise BadTypeError(f"it must return JAX arrays, not {type(array).__name__}")
    if is_sharded:
        array = array.addressable_data(0)
    elif len(array.devices()) > 1:
        raise BadValueError("it must return arrays that are on one device")
    batch = import_batch(array, current.stream)
    if like is not None and like.ndim() == batch.rank:
        batch = batch.with_layout(like.layout())
    return wrap_output(batch, batch.gpu_id is not None)


def _on_batches(
    function: Callable[..., Any], pieces: Pieces | None, device: str, keeps_layouts: bool
) -> Callable[..., Any]:
    def call(*batches: TensorList[Any]) -> tuple[TensorList[Any], ...]:
        arrays = [pieces.join([batch]) if pieces else to_jax(batch) for batch in batches]
        host = jax.local_devices(backend="cpu")[0] if device == "cpu" else None
        with jax.default_device(host) if host else nullcontext():
            result = function(*arrays)
        results = result if isinstance(result, list | tuple) else [result][: result is not None]
        likes = dict(enumerate(batches if keeps_layouts else ()))
        return tuple(_to_batch(each, bool(pieces), likes.get(i)) for i, each in enumerate(results))

    return call


def jax_function(
    function: Callable[..., Any] | None = None,
    num_outputs: int = 1,
    output_layouts: str | Sequence[str] | None = None,
    sharding: Sharding | None = None,
    device: str | None = None,
    preserve: bool = True,
) -> Any:
    """A decorator that turns a function of JAX arrays into one of data nodes.

    Each array is a whole batch, so an input's samples must have one shape. Otherwise the operator
    is like `fn.python_function`, and like that it runs even without `preserve`.

    Parameters
    ----------
    function : callable
        Returns an array, or a tuple of `num_outputs` of them.
    num_outputs : int
    output_layouts : str or list of str, optional
        Without the batch axis. By default an output has the layout of the input at its position,
        if the two have as many axes.
    sharding : jax.sharding.Sharding, optional
        The function gets global arrays, of which this process has one device's part.
    device : "cpu" or "gpu", optional
        By default that of the inputs.
    """
    pieces = None if sharding is None else pieces_of(sharding)
    if sharding is not None and (count := len(sharding.addressable_devices)) != 1:
        raise BadValueError(
            f"{_DISPLAY_NAME}: `sharding` must have one device in this process, not {count}"
        )

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def operator(*inputs: Any) -> Any:
            backend = device or infer_device(inputs)
            return add_function(
                _DISPLAY_NAME,
                TensorLists(),
                inputs,
                function=_on_batches(function, pieces, backend, output_layouts is None),
                batch_processing=True,
                num_outputs=num_outputs,
                output_layouts=output_layouts,
                device=backend,
                preserve=preserve,
            )

        return operator

    return decorate if function is None else decorate(function)
