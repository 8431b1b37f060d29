"""A user's function, applied to the batches that its operator sends."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from .. import _native
from .._base.arrays import import_batch, import_sample
from .._base.streams import LEGACY_DEFAULT
from ..errors import BadValueError
from ..tensors._batch import wrap_output


class _Current(threading.local):
    stream = LEGACY_DEFAULT  # of the function that runs on this thread


current = _Current()


class Arrays:
    """The kind of array that a function takes. This one is the DLPack capsule."""

    def wrap(self, sample: _native.Tensor) -> Any:
        return sample.to_dlpack(False, False)

    def wrap_any(self, sample: _native.Tensor) -> Any:
        return _native.Batch.of([sample]).strings()[0] if sample.is_text else self.wrap(sample)

    def wrap_batch(self, batch: _native.Batch) -> Any:
        return [self.wrap_any(batch.sample(i)) for i in range(len(batch))]

    def unwrap(self, result: Any) -> Any:
        return result

    def use_stream(self, gpu_id: int) -> tuple[int, AbstractContextManager[Any]]:
        """The handle of the stream for the function's work, and a scope that makes it current."""
        return LEGACY_DEFAULT, nullcontext()


class TensorLists(Arrays):
    """For a function of whole batches, with their layouts."""

    def wrap_batch(self, batch: _native.Batch) -> Any:
        return wrap_output(batch, batch.gpu_id is not None)


class Function(NamedTuple):
    call: Callable[..., Any]
    arrays: Arrays
    takes_batches: bool
    layouts: Sequence[str | None]  # for each output

    def apply(
        self,
        inputs: list[_native.Batch],
        size: int,
        gpu_id: int | None,
        note_sample: Callable[[int | None], None] = lambda sample: None,
    ) -> list[_native.Batch]:
        """The results are complete. `note_sample` is told where it is, and None after the last."""
        scope: AbstractContextManager[Any] = nullcontext()
        stream = LEGACY_DEFAULT
        if gpu_id is not None:
            stream, scope = self.arrays.use_stream(gpu_id)
        current.stream = stream
        try:
            with scope:
                if self.takes_batches:
                    return self._on_batch(inputs, stream)
                results = []
                for i in range(size):
                    note_sample(i)
                    results.append(self._on_sample([batch.sample(i) for batch in inputs], stream))
                note_sample(None)
                return [_native.Batch.of(list(samples)) for samples in zip(*results, strict=True)]
        finally:
            current.stream = LEGACY_DEFAULT
            if gpu_id is not None:  # before the caller lets go of the inputs
                _native.wait_for_stream(gpu_id, stream)

    def _on_sample(self, inputs: list[_native.Tensor], stream: int) -> list[_native.Tensor]:
        results = self._split(self.call(*map(self.arrays.wrap_any, inputs)))
        return [import_sample(self.arrays.unwrap(result), stream) for result in results]

    def _on_batch(self, inputs: list[_native.Batch], stream: int) -> list[_native.Batch]:
        unwrap = self.arrays.unwrap
        results = (
            [*map(unwrap, result)] if isinstance(result, list | tuple) else unwrap(result)
            for result in self._split(self.call(*map(self.arrays.wrap_batch, inputs)))
        )
        return [import_batch(result, stream) for result in results]

    def _split(self, result: Any) -> Sequence[Any]:
        count = len(self.layouts)
        if count == 0:
            return ()
        is_several = isinstance(result, tuple) or (count > 1 and isinstance(result, list))
        results = result if is_several else () if result is None else (result,)
        if len(results) != count:
            raise BadValueError(
                f"`num_outputs` is {count}, but the function returned {len(results)} result(s)"
            )
        return results
