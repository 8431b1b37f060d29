"""Nodes for `torchdata.nodes`: a reader, a function of one of its outputs, and the way to PyTorch.

Each works on the GPU that was current at its `reset`, also on a prefetcher's thread.
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torchdata.nodes import BaseNode

from ...._base.streams import stream_handle
from ...._eager.dynamic import readers
from ...._eager.dynamic.data import Batch, Tensor
from ...._eager.dynamic.devices import Device
from ....errors import BadTypeError, BadValueError, UnknownNameError

__all__ = ["DictMapper", "Reader", "ToTorch"]

_State = dict[str, Any]
_Item = dict[str, Tensor | Batch]

_STATE_VERSION = 1


class Reader(BaseNode):  # type: ignore[misc]
    """Gives an epoch of a reader, as dicts. Its state resumes in the middle of an epoch.

    Args:
        reader_type: A class such as `dynamic.readers.File`.
        batch_size: With None, it gives single samples.
        output_names: The dicts' keys. Two outputs are called "data" and "label" by default, and
            those of the TFRecord reader have the names of its features.
        kwargs: The reader's arguments.
    """

    def __init__(
        self,
        reader_type: type[readers.Reader],
        *,
        batch_size: int | None,
        output_names: Iterable[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        if not (isinstance(reader_type, type) and issubclass(reader_type, readers.Reader)):
            raise BadTypeError(f"`reader_type` must be a class of readers, not {reader_type!r}")
        self._make_reader = functools.partial(reader_type, **kwargs)
        self._reader = self._make_reader()
        self._batch_size = batch_size
        self._names = self._checked_names(output_names)
        self._steps_left = 0
        self._is_at_start = False  # of an epoch, which another `reset` then keeps

    def _checked_names(self, given: Iterable[str] | None) -> tuple[str, ...]:
        count, own = self._reader._outputs()
        names = tuple(own or ("data", "label") if given is None else given)
        if len(names) != count or len(set(names)) != count:
            raise BadValueError(
                f"`output_names` must have a different name for each of the reader's {count} "
                f"output(s), and is {given if given is None else names}"
            )
        return names

    def reset(self, initial_state: _State | None = None) -> None:
        """Begins the next epoch, or goes on from a state."""
        super().reset(initial_state)
        self._device = Device.current()
        match initial_state:
            case None:
                if not self._is_at_start:
                    self._steps_left = self._reader._begin_epoch(self._batch_size)
                self._is_at_start = True
            case {"version": version} if version != _STATE_VERSION:
                raise BadValueError(
                    f"the state has version {version!r}, and this Headrace reads {_STATE_VERSION}"
                )
            case {"version": _, "reader": str(state), "steps_left": int(steps), "batch_size": size}:
                if size != self._batch_size:
                    raise BadValueError(f"the state has batch size {size}, not {self._batch_size}")
                resumed = self._make_reader()
                resumed.set_state(state)
                self._reader, self._steps_left = resumed, steps
                self._is_at_start = False
            case _:
                raise BadValueError(f"{initial_state!r:.80} is not the state of a Reader node")

    def next(self) -> _Item:
        self._is_at_start = False
        if self._steps_left <= 0:
            raise StopIteration
        self._steps_left -= 1  # a batch that fails is used up too
        with self._device:
            outputs = self._reader._step(self._batch_size)
        values = outputs.values() if isinstance(outputs, dict) else outputs
        return dict(zip(self._names, values, strict=True))

    def get_state(self) -> _State:
        return {
            "version": _STATE_VERSION,
            "reader": str(self._reader.get_state()),
            "steps_left": self._steps_left,
            "batch_size": self._batch_size,
        }

    def get_metadata(self) -> dict[str, Any]:
        """The size of the data set and the sharding."""
        return self._reader.get_metadata(self._batch_size)


class _Stateless(BaseNode):  # type: ignore[misc]
    def __init__(self, source: Any) -> None:
        super().__init__()
        self._source = source

    def reset(self, initial_state: _State | None = None) -> None:
        super().reset(initial_state)
        self._device = Device.current()
        self._source.reset(initial_state)

    def get_state(self) -> _State:
        state: _State = self._source.state_dict()
        return state


class DictMapper(_Stateless):
    """Replaces the entry `key` of each dict with what `map_fn` makes of it."""

    def __init__(self, source: Any, map_fn: Callable[[Any], Any], key: str = "data") -> None:
        super().__init__(source)
        self._map_fn, self._key = map_fn, key

    def next(self) -> _Item:
        item = next(self._source)
        if self._key not in item:
            raise UnknownNameError(f"`key` is {self._key!r}, and the items have {list(item)}")
        with self._device:
            return {**item, self._key: self._map_fn(item[self._key])}


class ToTorch(_Stateless):
    """Turns dicts into tuples of PyTorch's tensors. If one entry is on a GPU, all go there.

    `output_stream` is the stream that will use them: by default, the one that is current now.
    """

    def __init__(self, source: Any, output_stream: Any = None) -> None:
        super().__init__(source)
        if output_stream is None and torch.cuda.is_initialized():
            output_stream = torch.cuda.current_stream()
        self._stream = output_stream  # held, since a handle would not keep it alive
        self._stream_handle = stream_handle(output_stream)

    def next(self) -> tuple[torch.Tensor, ...]:
        values = list(next(self._source).values())
        gpu_ids = {value._handle.gpu_id for value in values} - {None}
        if len(gpu_ids) > 1:
            raise BadValueError(f"the entries of an item are on several GPUs: {sorted(gpu_ids)}")
        if not gpu_ids:
            return tuple(value.torch() for value in values)
        tensors = [Tensor(value.gpu(*gpu_ids)) for value in values]
        for tensor in tensors:
            tensor._handle.used_on(self._stream_handle)
        return tuple(tensor.torch() for tensor in tensors)
