"""External sources, which outlive the runs that define them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from queue import SimpleQueue
from typing import Any

from ... import _native
from ..._base.missing import suggestion
from ..._callbacks.feeder import Feeder
from ..._graph.op_node import OpNode
from ...errors import Error, UnknownNameError


class _Input:
    """One call of `external_source`, as the first run made it."""

    def __init__(self, ops: Sequence[OpNode]) -> None:
        first = ops[0]
        assert first.feeder is not None
        self.feeder = first.feeder
        self.names = [op.name for op in ops]
        self.blocks = first.arguments.get("blocking") == [True]
        self.repeats = first.arguments.get("repeat_last") == [True]
        self.ready: list[_native.Batch] = []  # for each output, until a run takes them
        self.last: list[_native.Batch] = []


class Inputs:
    def __init__(self, batch_size: int) -> None:
        self.epoch = self.iteration = 0
        self._batch_size = batch_size
        self._known: dict[Hashable, _Input] = {}  # by the place in the function
        self._queues: dict[str, SimpleQueue[_native.Batch]] = {}

    def _queue(self, name: str) -> SimpleQueue[_native.Batch]:
        return self._queues.setdefault(name, SimpleQueue())  # unlike a defaultdict, in one step

    def feed(self, name: str, data: Any, layout: str | None, stream: Any) -> None:
        delivery = Feeder([name]).deliver(name, data, layout, stream)
        if delivery.batch.gpu_id is not None:
            _native.wait_for_stream(delivery.batch.gpu_id, delivery.stream)
        self._queue(name).put(delivery.batch.clone(to_host=False))

    def check_fed_names(self) -> None:
        """Only a run shows which inputs there are."""
        known = {name: each for each in self._known.values() for name in each.names}
        for name in list(self._queues):
            if name not in known:
                del self._queues[name]
                hint = suggestion(name, known)
                raise UnknownNameError(f'there is no external source named "{name}"{hint}')
            if known[name].feeder.callback is not None:
                del self._queues[name]
                raise Error(f'external source "{name}" has a `source`, so it cannot be fed')

    def fetch_known(self) -> int | None:
        """Asks the inputs of earlier runs, and returns the size of their batches.

        So, as in a graph, no reader moves on before the batch size and the epoch's end are known.
        """
        has_ended = False
        for each in self._known.values():
            try:
                self._fetch(each)
            except StopIteration:
                has_ended = True  # the rest are asked too, so that they start over together
        if has_ended:
            for each in self._known.values():
                if each.feeder.callback is not None:
                    each.ready = []
            raise StopIteration
        return next((len(each.ready[0]) for each in self._known.values() if each.ready), None)

    def take(self, site: Hashable, ops: Sequence[OpNode]) -> list[_native.Batch]:
        """A batch for each output, or none if the input has not been fed."""
        if site not in self._known:
            self._known[site] = _Input(ops)
        each = self._known[site]
        self._fetch(each)
        batches, each.ready = each.ready, []
        return batches

    def _fetch(self, each: _Input) -> None:
        if each.ready:
            return
        if each.feeder.callback is not None:
            data = each.feeder.callback.fetch(self._batch_size, self.iteration, self.epoch)
            deliveries = each.feeder.distribute(data, each.names)
            for _, batch, stream in deliveries:
                if batch.gpu_id is not None:
                    _native.wait_for_stream(batch.gpu_id, stream)
            each.ready = [delivery.batch.clone(to_host=False) for delivery in deliveries]
            return
        queue = self._queue(each.names[0])
        must_wait = each.blocks and not each.last
        each.ready = [queue.get()] if must_wait or not queue.empty() else each.last
        if each.repeats:
            each.last = each.ready
