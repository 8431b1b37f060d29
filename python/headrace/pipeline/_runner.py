"""Drives a built pipeline: calls the sources, schedules iterations and hands out their results.

A signal's exception can come after any call, but not between plain assignments. So each step is
one native call, and what follows from it is only assigned.
"""

import os
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import monotonic_ns
from typing import TYPE_CHECKING, Any

from .. import _native
from .._base.missing import suggestion
from .._base.origin import pass_on_warnings, warn
from .._base.streams import stream_handle
from .._callbacks.feeder import Delivery, Feeder
from .._callbacks.server import Server
from .._profiling import watching
from .._profiling.counters import FULL_DETAIL
from .._profiling.pace import Pace
from ..errors import Error, UnknownNameError
from ..tensors._batch import TensorListCPU, TensorListGPU, wrap_output
from ._definition import Parts, make_definition
from ._named import with_names
from ._options import Options
from ._saved import Position

if TYPE_CHECKING:
    from .._callbacks.workers.prefetcher import Workers

Outputs = tuple[TensorListCPU | TensorListGPU, ...]

_WAIT_SLICE_MS = 50  # between slices, Ctrl-C and warnings about a stalled read get through

# Not a WeakSet, which cannot be listed while another thread adds to it.
live_runners: "weakref.WeakValueDictionary[int, Runner]" = weakref.WeakValueDictionary()
os.register_at_fork(after_in_child=live_runners.clear)


class Runner:
    def __init__(self, options: Options, parts: Parts, workers: "Workers | None") -> None:
        self._server = Server(parts.functions) if parts.functions else None
        self.num_captured = watching.current.samples_wanted()
        try:
            self.native = _native.Pipeline(make_definition(options, parts), self.num_captured)
        finally:
            pass_on_warnings()
        if self._server is not None:
            self._server.start()
        self.depth = options.depth
        self.epoch = 0
        self.iteration = 0  # the next one to be scheduled, counted in the epoch
        self._batch_size = options.max_batch_size or 0
        self._on_gpu = [node.device == "gpu" for node in parts.outputs]
        self.output_names = parts.output_names
        self._input_names = parts.input_names
        self.calls = parts.calls
        # Besides the external sources, a plugin may have operators that are fed.
        self._feeders = parts.feeders | {
            name: Feeder([name]) for name in self.native.input_names() if name not in parts.feeders
        }
        self._is_limited = options.memory_limit is not None
        self.is_lent = False  # to a Loader, which then schedules the iterations
        self._callers = [
            (
                feeder,
                workers.prefetchers[callback] if workers and callback.is_parallel else callback,
            )
            for feeder, callback in parts.callbacks().items()
        ]
        self.serial_sources = {
            name
            for name, feeder in parts.feeders.items()
            if feeder.callback is not None and not feeder.callback.is_parallel
        }
        self.pace = Pace()
        self._is_primed = False
        self._has_ended = False
        self._positions: list[Position] = []  # of the iterations that were last scheduled
        self._num_requested = 0
        self._unreturned: list[_native.Popped] = []  # until the caller has them
        # While an iterator makes a step of a batch, checkpoints count that as not returned.
        self.in_transit: list[_native.Popped] | None = None
        self._traces: list[tuple[str, str, str]] = []
        self.failures: dict[int, str] = {}  # of the last batch, if that was a request
        self._is_answer_owed = False  # to a call with inputs, which may have been interrupted

        # Two locks, so that a thread can schedule and feed while another waits for that batch.
        # Whoever needs both takes this one first.
        self._popping = threading.RLock()
        self._scheduling = threading.RLock()
        self.restored_iterator_data = b""  # an iterator's own part of a checkpoint

        # The next iteration's data. It survives an exception, so that on another try no
        # source is asked twice and the inputs stay in step.
        self._num_fetched = self._num_ended = 0
        self._fetched: list[Delivery] = []

        for feeder in parts.callbacks():
            feeder.warn_of_waste(parts.feeders)
        if options.enable_checkpointing:
            self._warn_of_sources_with_state()
        if options.enable_memory_stats:
            _native.profiler_of(self.native).set_detail(FULL_DETAIL)
        live_runners[id(self)] = self
        watching.current.built(self)

    @property
    def num_scheduled(self) -> int:
        """The iterations that have not been returned."""
        return self.native.num_scheduled + len(self._unreturned)

    def feed(self, name: str, data: Any, layout: str | None = None, stream: Any = None) -> None:
        self.native.feed(self._deliver(name, data, layout, stream), False)

    def _deliver(
        self, name: str, data: Any, layout: str | None = None, stream: Any = None
    ) -> list[Delivery]:
        """Nothing for an input that no output needs."""
        if name not in self._feeders and name.rpartition("[")[0] in self._feeders:
            name = name.rpartition("[")[0]  # one of its operator's outputs
        feeder = self._feeders.get(name)
        if feeder is None:
            if name in self._input_names:
                return []
            raise UnknownNameError(
                f'there is no external source named "{name}"{suggestion(name, self._feeders)}'
            )
        if feeder.callback is not None:
            raise Error(f'external source "{name}" has a `source`, so it cannot be fed')
        return [feeder.deliver(name, data, layout, stream)]

    def _deliver_all(self, inputs: Mapping[str, Any]) -> tuple[Delivery, ...]:
        return tuple(each for name, data in inputs.items() for each in self._deliver(name, data))

    def _call_sources(self) -> None:
        # Nothing is fed until all have answered, since any of them may end the epoch. The rest
        # are asked even then, so that sources of one length start over together.
        for feeder, callback in self._callers[self._num_fetched :]:
            try:
                data = callback.fetch(self._batch_size, self.iteration, self.epoch)
                self._fetched += feeder.distribute(data, self._feeders)
            except StopIteration:
                self._num_ended += 1
            self._num_fetched += 1
        if self._num_ended:
            raise StopIteration

    def _schedule(
        self, count: int, iter_setup: Callable[[], None], given: tuple[Delivery, ...] = ()
    ) -> None:
        self._check_not_lent()
        for _ in range(0 if self._has_ended else count):
            start = monotonic_ns()
            try:
                self._call_sources()
                iter_setup()
            except StopIteration:
                self._has_ended, self._fetched = True, []
                self._num_fetched = self._num_ended = 0
                return
            position = Position(self.epoch, self.iteration)
            self._forget_returned_positions()
            try:
                self.native.feed([*self._fetched, *given], True)
            finally:
                if self.native.num_requested != self._num_requested:
                    self._num_requested += 1
                    self._fetched, self._num_fetched = [], 0
                    self._positions += [position]
                    self.iteration += 1
                    self._is_primed = True
                    self._is_answer_owed = given != ()
            if self._feeders:
                self.pace.note_sources(start)

    def _room(self) -> int:
        """What sources give waits in memory too, so they are asked no further than the limit."""
        depth = min(self.depth, self.native.affordable_depth) if self._is_limited else self.depth
        return depth - self.num_scheduled

    def schedule_next(self, iter_setup: Callable[[], None]) -> None:
        """One more iteration or, at the start of an epoch, a queue full."""
        with self._scheduling:
            self._schedule(1 if self._is_primed else max(1, self._room()), iter_setup)

    def schedule_one(self, iter_setup: Callable[[], None], inputs: Mapping[str, Any]) -> bool:
        """False if a source has ended the epoch."""
        with self._scheduling:
            self._schedule(1, iter_setup, self._deliver_all(inputs))
            return not self._has_ended

    def fill_queue(self, iter_setup: Callable[[], None]) -> None:
        with self._scheduling:
            self._schedule(self._room(), iter_setup)

    def run(
        self, inputs: Mapping[str, Any], iter_setup: Callable[[], None], stream: Any
    ) -> Outputs:
        given = self._deliver_all(inputs)

        def prepare() -> None:
            if inputs and self._is_answer_owed:
                self.discard_scheduled()
            with self._scheduling:
                if inputs:
                    # With `repeat_last`, a prefetched iteration would take stale data.
                    self.depth = 1
                room = self._room()
                if room > 0:
                    self._schedule(room, iter_setup, given)
                elif given:
                    self.native.feed(given, False)  # for an iteration that `schedule_run` asked for

        return self.pop(stream, prepare)

    def pop(
        self, stream: Any, prepare: Callable[[], None] = lambda: None, timeout: float = 0
    ) -> Outputs:
        """No other thread pops from the start of `prepare` until this returns."""
        consumer = None if stream is None else stream_handle(stream)
        taken, was_owed = None, False
        try:
            with self._popping:
                prepare()
                outputs = self._oldest_outputs(consumer, timeout)
                taken, was_owed = self._unreturned[0], self._is_answer_owed
                self._is_answer_owed = False
                del self._unreturned[0]
                if self.in_transit is not None:
                    self.in_transit = [taken]
        except BaseException:
            if taken is not None:
                self.in_transit = self.in_transit and []
                self._unreturned[:0], self._is_answer_owed = [taken], was_owed
            raise
        return outputs

    def _oldest_outputs(self, consumer: int | None, timeout: float) -> Outputs:
        if self.num_scheduled == 0:
            self._is_answer_owed = False
            raise StopIteration
        start = monotonic_ns()
        while not self._unreturned:
            if 0 < timeout * 1e9 < monotonic_ns() - start:
                raise TimeoutError(f"no batch came within the `timeout` of {timeout} seconds")
            try:
                self.native.pop_into(self._unreturned, _WAIT_SLICE_MS)
            except Error:
                self._is_answer_owed = False
                raise
            finally:
                pass_on_warnings()
        self.pace.note_delivery(start)
        watching.current.delivered(self)
        self._traces, batches = self._unreturned[0].traces(), self._unreturned[0].batches()
        self.failures = self._unreturned[0].failures()
        if consumer is not None:
            for batch in batches:
                batch.used_on(consumer)
        return with_names(map(wrap_output, batches, self._on_gpu), self.output_names)

    def discard_scheduled(self) -> None:
        with self._popping:
            while self.num_scheduled:
                with suppress(Error):
                    self.pop(None)

    def reset(self) -> None:
        with self._scheduling:
            if self._has_ended:
                self._has_ended = self._is_primed = False
                self.iteration = 0
                self.epoch += 1

    def check_unused(self) -> None:
        self._check_not_lent()
        if self._is_primed:
            raise Error("a Loader needs a pipeline that has not been run")

    def _check_not_lent(self) -> None:
        if self.is_lent:
            raise Error("a Loader runs this pipeline; iterate over that, and use its `state_dict`")

    def traces(self) -> dict[str, dict[str, str]]:
        by_operator: dict[str, dict[str, str]] = {}
        for operator, key, value in self._traces:
            by_operator.setdefault(operator, {})[key] = value
        return by_operator

    def _forget_returned_positions(self) -> None:
        # One more is kept, since a batch that is on its way to the caller may yet be put back.
        del self._positions[: -self.num_scheduled - 1]

    def checkpoint(self, iterator_data: bytes = b"") -> bytes:
        self._check_not_lent()
        # Another thread may wait in `pop` for data that this one has yet to feed. So this does not
        # wait for that, but tries again if a batch arrived meanwhile.
        with self._scheduling:
            positions = [*self._positions, Position(self.epoch, self.iteration)]
            while True:
                running = self.native.num_scheduled
                unreturned = [*(self.in_transit or ()), *self._unreturned]
                upcoming = positions[
                    max(0, len(positions) - running - len(unreturned) - 1)
                ].encode()
                oldest = unreturned[0] if unreturned else None
                state = self.native.checkpoint(oldest, upcoming, iterator_data)
                if self.native.num_scheduled == running:
                    return state

    def restore(self, checkpoint: bytes) -> None:
        position, self.restored_iterator_data = self.native.restore(checkpoint)
        self.epoch, self.iteration = Position.decode(position)

    def _warn_of_sources_with_state(self) -> None:
        for name, feeder in self._feeders.items():
            if feeder.callback is not None and not feeder.callback.takes_position:
                warn(
                    f'checkpoints do not cover the `source` of external source "{name}": it will '
                    "start over, unless it is a function of the iteration, BatchInfo or SampleInfo"
                )
