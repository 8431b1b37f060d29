"""Readers as objects, and their states. docs/formats.md describes a state's text."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from ..._base.checks import natural_number, positive_integer
from ..._graph import features
from ...errors import BadTypeError, BadValueError, Error
from .. import functions, reader
from ..call import output_count
from . import data
from .capture import capture_loop
from .classes import Operator
from .context import EvalContext
from .scopes import loop_within

_STATE_VERSION = "1"
_STATE = re.compile(r"headrace-reader:(\d+):(.*)", re.ASCII)


class ReaderState(str):
    """Where a reader is. It is plain text, which can be stored in any way."""

    __slots__ = ()

    @staticmethod
    def of(epoch: int, checkpoint: bytes) -> ReaderState:
        encoded = base64.b64encode(checkpoint).decode()
        return ReaderState(f"headrace-reader:{_STATE_VERSION}:{epoch}:{encoded}")


def _parse_state(state: str) -> tuple[int, bytes]:
    whole = _STATE.fullmatch(state.strip())
    if whole is None:
        raise BadValueError(f"{state!r:.60} is not the state of one of Headrace's readers")
    if whole[1] != _STATE_VERSION:
        raise BadValueError(
            f"the reader's state has version {whole[1]}, and this Headrace reads {_STATE_VERSION}"
        )
    try:
        epoch, encoded = whole[2].split(":")
        return natural_number("epoch", int(epoch), 64), base64.b64decode(encoded, validate=True)
    except ValueError:
        raise BadValueError("the reader's state is damaged") from None


class Reader(Operator):
    """A reader. Its `max_batch_size` is the batch size of calls that name none.

    `enable_checkpointing` is a tuning hint of DALI's: every reader can give its state.
    """

    _reader: reader.Reader | None = None

    def __init__(
        self,
        max_batch_size: int | None = None,
        name: str | None = None,
        device: Any = None,
        num_inputs: int | None = None,
        *,
        enable_checkpointing: bool = False,
        **arguments: Any,
    ) -> None:
        super().__init__(max_batch_size, name, device, num_inputs, **arguments)
        self._epoch = 0  # how many have been begun
        self._checkpoint = b""  # from `set_state`, until the reader is opened
        self._metadata: dict[str, Any] = {}

    def _open(self, size: int) -> reader.Reader:
        call, resources, _ = self._prepare((), {}, size)
        if not self._checkpoint:
            return functions.open_reader(call, resources)
        # The checkpoint has the seed. Drawing one would move the default generator on.
        opened = reader.Reader(call, resources)
        opened.restore(self._checkpoint)
        return opened

    def _opened(self, batch_size: int | None) -> tuple[reader.Reader, bool]:
        """Also says whether batches are asked for."""
        asked = self._max_batch_size if batch_size is None else batch_size
        size = 1 if asked is None else positive_integer("batch_size", asked)
        # Of threads that open it at once, all must get the same one.
        opened = self._reader or vars(self).setdefault("_reader", self._open(size))
        if size != opened.call.size:
            raise BadValueError(
                f"{self._display_name}: it has been reading {opened.call.size} sample(s) at "
                f"a time, and cannot change to {size}; make another reader"
            )
        return opened, asked is not None

    def __call__(self, *, batch_size: int | None = None) -> Any:  # type: ignore[override]
        """The next batch or sample. Readers never end."""
        opened, is_batch = self._opened(batch_size)
        outputs = data.wrap(opened.call, opened.read(opened.call.size), is_batch)
        return functions.package(opened.call, outputs)

    def _outputs(self) -> tuple[int, list[str]]:
        """Their number, and their names if they have any. Nothing is read for this."""
        call = self._prepare((), {}, 1)[0]
        return output_count(call), call.constants.get(features.NAMES, [])

    def _begin_epoch(self, batch_size: int | None) -> int:
        """Returns its number of steps."""
        opened, _ = self._opened(batch_size)
        length = opened.epoch_length(self._epoch)
        self._epoch += 1
        return -(-length // opened.call.size)

    def _step(self, batch_size: int | None) -> tuple[Any, ...] | dict[str, Any]:
        item = self(batch_size=batch_size)
        return item if isinstance(item, tuple | dict) else (item,)

    def next_epoch(
        self, batch_size: int | None = None, ctx: EvalContext | None = None, capture: bool = False
    ) -> Iterator[Any]:
        """One pass over the shard, by batches or, without a batch size, by samples.

        An item is a tuple of the outputs, or the TFRecord reader's dict. All batches are full:
        the last runs on into the next epoch, unless the reader has `pad_last_batch`. The loop's
        body runs in the context `ctx`. With `capture`, an `ExternalSource` that the loop calls
        gives batches of this size.
        """
        size = self._max_batch_size if batch_size is None else batch_size
        if capture and size is None:
            raise BadValueError(f"{self._display_name}: `capture` needs a `batch_size`")
        with ctx or nullcontext():
            self._opened(size)  # bad arguments show now

        def steps() -> Iterator[Any]:
            for _ in range(self._begin_epoch(size)):  # an epoch that nobody starts does not count
                yield self._step(size)

        items = loop_within(ctx, steps()) if ctx else steps()
        return capture_loop(items, size) if capture and size else items

    def get_metadata(self, batch_size: int | None = None) -> dict[str, Any]:
        """The size of the data set and the sharding, as in `Pipeline.reader_meta`.

        They are the same for any `batch_size`.
        """
        if not self._metadata:
            # One of its own, so that asking neither fixes the batch size nor draws a seed.
            opened = self._reader or reader.Reader(*self._prepare((), {}, batch_size or 1)[:2])
            self._metadata = opened.meta
        return dict(self._metadata)

    def get_state(self, *, cuda_stream: Any = None) -> ReaderState:
        """Where the reader is now. `cuda_stream` is not needed, since no read is ever pending."""
        checkpoint = self._reader.checkpoint() if self._reader else self._checkpoint
        return ReaderState.of(self._epoch, checkpoint)

    def set_state(self, state: str | bytes) -> None:
        """Makes a new reader go on from where `get_state` was called.

        The first read checks that the state is of the same data set and arguments.
        """
        if not isinstance(state, str | bytes):
            raise BadTypeError(f"`state` must come from `get_state`, not be {state!r:.60}")
        if self._reader is not None:
            raise Error(f"{self._display_name}: it has begun to read; give the state to a new one")
        text = state if isinstance(state, str) else state.decode("ascii", "replace")
        self._epoch, self._checkpoint = _parse_state(text)
