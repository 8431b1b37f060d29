"""Data from Python, as tensors and batches."""

from collections.abc import Iterator, Sequence
from typing import Any

from ... import _native
from ..._base.checks import positive_integer
from ..._callbacks.callback import Callback
from ...errors import BadTypeError, BadValueError
from .capture import capture_loop, loop_batch_size
from .context import EvalContext
from .data import Batch, Tensor
from .scopes import loop_within


def _for_each_output(name: str, value: Any, count: int) -> Sequence[Any]:
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise BadValueError(f"ExternalSource: `{name}` has {len(value)} values for {count} outputs")
    return value


class ExternalSource:
    """Gives the items of an iterable, or the results of a function without parameters.

    Args:
        source: Its items are arrays, batches or, with several outputs, tuples of those.
        num_outputs: The length of those tuples.
        cycle: What happens at the end of an iterable. With "quiet" or True it starts over. With
            "raise" it starts over after a `StopIteration`. By default it stays at its end.
        device: Where the results are.
        layout: That of a sample, or a list with one for each output.
        dtype: The type that the data is converted to, or a list with one for each output.
    """

    def __init__(
        self,
        source: Any,
        num_outputs: int = 1,
        *,
        cycle: str | bool | None = None,
        device: Any = "cpu",
        layout: str | Sequence[str] | None = None,
        dtype: Any = None,
    ) -> None:
        self._callback = Callback(source, cycle, batch=True, batch_info=False)
        if self._callback.takes_position:
            raise BadValueError("ExternalSource: a callable `source` must have no parameters")
        count = positive_integer("num_outputs", num_outputs)
        self._device = device
        self._layouts = _for_each_output("layout", layout, count)
        self._dtypes = _for_each_output("dtype", dtype, count)

    def __call__(self, *, batch_size: int | None = None) -> Any:
        """The next item, or `StopIteration`.

        A `Batch` or a TensorList gives a batch. Anything else gives a tensor or, with a
        `batch_size`, a batch that repeats it.
        """
        size = loop_batch_size() if batch_size is None else batch_size
        size = None if size is None else positive_integer("batch_size", size)
        item, count = self._callback.fetch(1, 0, 0), len(self._dtypes)
        if count == 1:
            return self._convert(item, 0, size)
        if not isinstance(item, Sequence) or len(item) != count:
            got = len(item) if isinstance(item, Sequence) else type(item).__name__
            raise BadValueError(f"ExternalSource: expected {count} outputs, got {got}")
        outputs = tuple(self._convert(value, i, size) for i, value in enumerate(item))
        if len(set(map(type, outputs))) > 1:
            raise BadTypeError("ExternalSource: the outputs must be all batches or all tensors")
        return outputs

    def _convert(self, value: Any, output: int, size: int | None) -> Tensor | Batch:
        options = self._dtypes[output], self._device, self._layouts[output]
        if not isinstance(getattr(value, "_handle", None), _native.Batch):
            sample = Tensor(value, *options)
            return sample if size is None else Batch.broadcast(sample, size)
        batch = Batch(value, *options)
        if size not in (None, batch.batch_size):
            raise BadValueError(
                f"ExternalSource: expected a batch of {size} samples, got {batch.batch_size}"
            )
        return batch

    def captured(self, batch_size: int, ctx: EvalContext | None = None) -> Iterator[Any]:
        """Batches until the source ends. Other sources that the loop calls give batches too.

        The loop's body runs in the context `ctx`.
        """
        size = positive_integer("batch_size", batch_size)

        def items() -> Iterator[Any]:
            while True:
                try:
                    item = self(batch_size=size)
                except StopIteration:
                    return
                yield item

        return capture_loop(loop_within(ctx, items()) if ctx else items(), size)
