"""Turns the user's data into batches for a pipeline's inputs."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from .. import _native
from .._base.arrays import import_batch
from .._base.origin import warn
from .._base.streams import stream_handle
from ..errors import BadValueError, Error
from .callback import Callback


class Delivery(NamedTuple):
    """What `_native.Pipeline.feed` takes for one input."""

    input: str
    batch: _native.Batch
    stream: int


class Feeder:
    """Serves the inputs that one call of `external_source` made."""

    def __init__(
        self,
        names: Sequence[str],
        is_multiple: bool = False,
        callback: Callback | None = None,
        stream: Any = None,
        layouts: Sequence[str | None] = (),
        takes_batches: bool = True,
    ) -> None:
        self.callback = callback
        self.takes_batches = takes_batches  # as declared; only a TensorFlow data set asks
        self._names = names
        self._is_multiple = is_multiple  # the source gives a tuple, even for one input
        # These replace the layouts of the source's batches.
        self._layouts = dict(zip(names, layouts, strict=False))
        self._stream = stream  # held, so that its handle stays valid

    def deliver(self, name: str, data: Any, layout: str | None, stream: Any) -> Delivery:
        handle = stream_handle(self._stream if stream is None else stream)
        try:
            batch = import_batch(data, handle)
            return Delivery(name, batch.with_layout(layout) if layout else batch, handle)
        except Error as error:
            raise type(error)(f'external source "{name}": {error}') from None

    def distribute(self, data: Any, needed: Container[str]) -> list[Delivery]:
        """`data` is what the source gave for one iteration."""
        assert self.callback is not None
        if not self._is_multiple:
            batches = [data]
        elif self.callback.gives_batches:
            batches = self._split(data)
        else:
            batches = list(zip(*map(self._split, data), strict=True))
        return [
            self.deliver(name, batch, self._layouts.get(name), None)
            for name, batch in zip(self._names, batches, strict=True)
            if name in needed
        ]

    def warn_of_waste(self, needed: Container[str]) -> None:
        if unused := [i for i, name in enumerate(self._names) if name not in needed]:
            warn(
                f'external source "{self._names[0]}": the pipeline does not use outputs {unused} '
                f"of its {len(self._names)}, so the source need not compute them"
            )

    def _split(self, outputs: Any) -> list[Any]:
        count = len(self._names)
        found = len(outputs) if hasattr(outputs, "__len__") else type(outputs).__name__
        if found != count:
            raise BadValueError(
                f'external source "{self._names[0]}": `num_outputs` is {count}, '
                f"but the source gave {found}"
            )
        return [outputs[i] for i in range(count)]
