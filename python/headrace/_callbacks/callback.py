"""The `source` of an external source: a callable or an iterable, of batches or of samples."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..errors import BadTypeError, BadValueError


class SampleInfo:
    """Tells a source which sample it is asked for. `iteration` counts within the epoch."""

    def __init__(self, idx_in_epoch: int, idx_in_batch: int, iteration: int, epoch_idx: int):
        self.idx_in_epoch = idx_in_epoch
        self.idx_in_batch = idx_in_batch
        self.iteration = iteration
        self.epoch_idx = epoch_idx


class BatchInfo:
    """Tells a source which batch it is asked for. `iteration` counts within the epoch."""

    def __init__(self, iteration: int, epoch_idx: int):
        self.iteration = iteration
        self.epoch_idx = epoch_idx


class _Passes:
    """Gives one item per call, and starts over as `cycle` says."""

    def __init__(self, start: Callable[[], Iterable[Any]], cycle: str) -> None:
        self._start = start
        self._cycle = cycle
        self._items: Iterator[Any] | None = None

    def __call__(self) -> Any:
        if self._items is None:
            self._items = iter(self._start())
        try:
            return next(self._items)
        except StopIteration:
            if self._cycle == "raise":
                self._items = None
            if self._cycle != "quiet":
                raise
        self._items = iter(self._start())
        return next(self._items)


def _cycle_mode(cycle: Any) -> str:
    if cycle is None or cycle is False:
        return "no"
    if cycle is True:
        return "quiet"
    if cycle not in ("no", "quiet", "raise"):
        raise BadValueError(f'`cycle` must be "no", "quiet", "raise" or a bool, not {cycle!r}')
    return str(cycle)


def _takes_argument(function: Callable[..., Any]) -> bool:
    import inspect

    try:
        signature = inspect.signature(function)
    except ValueError:  # a built-in
        return False
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    takes_one = any(parameter.kind in kinds for parameter in signature.parameters.values())
    try:
        signature.bind(*[None] * takes_one)
    except TypeError:
        raise BadTypeError(f"`source` must take one argument or none, not {signature}") from None
    return takes_one


class Callback:
    def __init__(self, source: Any, cycle: Any, batch: bool, batch_info: bool) -> None:
        import inspect

        self.arguments = (source, cycle, batch, batch_info)  # from which a worker makes its own
        self.is_parallel = False
        self.prefetch_depth: int | None = None  # of a parallel source, if the user chose one
        self.gives_batches = batch
        self._batch_info = batch_info
        self.takes_position = False
        self._function: Callable[..., Any]

        mode = _cycle_mode(cycle)
        if inspect.isgeneratorfunction(source):
            self._function = _Passes(source, mode)
        elif hasattr(source, "__iter__") or (
            hasattr(source, "__getitem__") and not callable(source)
        ):
            if mode != "no" and inspect.isgenerator(source):
                raise BadTypeError("a generator cannot start over; to cycle, pass its function")
            self._function = _Passes(lambda: source, mode)
        elif not callable(source):
            raise BadTypeError(
                f"`source` must be callable or iterable, not {type(source).__name__}"
            )
        elif mode != "no":
            raise BadValueError("`cycle` needs a `source` that is iterable or a generator function")
        else:
            self._function = source
            self.takes_position = _takes_argument(source)

    def make_parallel(self, prefetch_depth: int | None) -> None:
        if not self.takes_position and not isinstance(self._function, _Passes):
            raise BadTypeError(
                "with `parallel`, a callable `source` must take the iteration, a BatchInfo or a "
                "SampleInfo, since each worker calls a copy of its own"
            )
        if prefetch_depth is not None and prefetch_depth < 1:
            raise BadValueError(f"`prefetch_queue_depth` must be positive, not {prefetch_depth}")
        self.is_parallel, self.prefetch_depth = True, prefetch_depth

    def fetch(self, batch_size: int, iteration: int, epoch: int, part: range | None = None) -> Any:
        """What one call gives or, for a source of samples, a list of what each call gives."""
        function = self._function
        if self.gives_batches:
            if not self.takes_position:
                return function()
            return function(BatchInfo(iteration, epoch) if self._batch_info else iteration)
        samples = range(batch_size) if part is None else part
        if not self.takes_position:
            return [function() for _ in samples]
        first = iteration * batch_size
        return [function(SampleInfo(first + i, i, iteration, epoch)) for i in samples]
