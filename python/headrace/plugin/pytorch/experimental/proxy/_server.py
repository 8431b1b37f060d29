"""Runs the pipeline for the references in a batch."""

from __future__ import annotations

import threading
import uuid
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .....errors import BadTypeError, BadValueError, Error
from .....pipeline import Pipeline
from .....pipeline._runner import Outputs
from .....tensors._torch import Receiver
from ..._tensors import to_dense
from ._references import DALIOutputBatchRef, Proxy, Reference, replace_references


@dataclass
class _Run:
    outcome: Outputs | Error | None = None
    samples: dict[int, list[Any]] = field(default_factory=dict)  # by output, once asked for


def _in_batches(calls: list[dict[str, Any]], size: int) -> list[list[dict[str, Any]]]:
    """Only calls whose arguments agree in type and number of axes can share a batch."""
    groups = defaultdict(list)
    for call in calls:
        kinds = frozenset(
            (name, type(value), str(getattr(value, "dtype", "")), getattr(value, "ndim", 0))
            for name, value in call.items()
        )
        groups[kinds].append(call)
    return [group[i : i + size] for group in groups.values() for i in range(0, len(group), size)]


class DALIServer:
    """Owns a pipeline whose external sources are the arguments of `proxy`.

    Parameters
    ----------
    pipeline : Pipeline
        Its `batch_size` is the most that a batch may have, and its `prefetch_queue_depth` the
        number of batches that the proxy's `DataLoader` works on at once.
    deterministic : bool
        A tuning hint of DALI's. Batches always pass the pipeline in the loader's order.

    Attributes
    ----------
    proxy : callable
        Takes one sample for each external source, by name, or by position if there is only one. It
        returns a reference for each output, which PyTorch's `default_collate` can batch.
    """

    def __init__(self, pipeline: Pipeline, deterministic: bool = False) -> None:
        if not isinstance(pipeline, Pipeline):
            raise BadTypeError(f"`pipeline` must be a Pipeline, not {pipeline!r:.80}")
        if pipeline._headrace.options.on_error == "skip":
            raise BadValueError(
                'the pipeline of a proxy cannot have on_error="skip": a sample that replaces a bad '
                "one would get the bad one's label; `headrace.DataLoader` can skip samples"
            )
        parts = pipeline._headrace_parts()
        inputs = [name for name, feeder in parts.feeders.items() if feeder.callback is None]
        if not inputs:
            raise BadValueError("the pipeline of a proxy needs an external source without `source`")
        self._pipe, self._name = pipeline, uuid.uuid4().hex
        self.proxy = Proxy(self._name, inputs, len(parts.outputs))
        self._running: deque[_Run] = deque()
        self._lock = threading.Lock()

    def produce_data(self, obj: Any) -> Any:
        """Puts tensors in place of this server's references, at any depth of `obj`.

        A collated reference becomes a batch, and one that was not collated becomes its sample.
        """
        return self._submit(obj)()

    def _submit(self, data: Any) -> Callable[[], Any]:
        """Starts the runs that `data` needs. The result waits for them, and returns the data."""
        runs: dict[tuple[int, ...], _Run] = {}
        places: dict[int, tuple[_Run, int]] = {}  # of each call: its run, and its sample there
        uncollated: dict[int, dict[str, Any]] = {}

        def start(calls: list[dict[str, Any]]) -> None:
            if (key := tuple(map(id, calls))) not in runs:
                runs[key] = self._start(calls)
                places.update({call: (runs[key], index) for index, call in enumerate(key)})

        def note(reference: Reference) -> Any:
            if reference.server != self._name:
                return reference
            if isinstance(reference, DALIOutputBatchRef):
                start(reference.calls)
            else:
                uncollated[id(reference.arguments)] = reference.arguments
            return reference

        def finish(reference: Reference) -> Any:
            if reference.server != self._name:
                return reference
            if isinstance(reference, DALIOutputBatchRef):
                return self._batch(runs[tuple(map(id, reference.calls))], reference.output)
            run, index = places[id(reference.arguments)]
            return self._samples(run, reference.output)[index]

        replace_references(data, note)
        rest = [call for key, call in uncollated.items() if key not in places]
        for calls in _in_batches(rest, self._pipe.max_batch_size or 1):
            start(calls)
        return lambda: replace_references(data, finish)

    def _start(self, calls: list[dict[str, Any]]) -> _Run:
        runner = self._pipe._headrace_runner()
        inputs = {name: [call[name] for call in calls] for name in calls[0]}
        run = _Run()
        with self._lock:
            if not runner.schedule_one(self._pipe.iter_setup, inputs):
                raise Error("a `source` of the proxy's pipeline has ended")
            self._running.append(run)
        return run

    def _batch(self, run: _Run, output: int) -> Any:
        with self._lock:
            batch = self._wait(run)[output]
            return to_dense(self._receiver, batch)

    def _samples(self, run: _Run, output: int) -> list[Any]:
        with self._lock:
            if output not in run.samples:
                batch = self._wait(run)[output]
                is_text = batch._handle.is_text
                run.samples[output] = (
                    batch.as_strings() if is_text else self._receiver.ragged(batch)
                )
            return run.samples[output]

    def _wait(self, run: _Run) -> Outputs:
        while run.outcome is None:  # those before it may belong to another loop
            try:
                outcome: Outputs | Error = self._pipe.outputs()
            except Error as error:
                outcome = error
            self._running.popleft().outcome = outcome
        if isinstance(run.outcome, Error):
            raise run.outcome
        return run.outcome

    @cached_property
    def _receiver(self) -> Receiver:
        return Receiver(self._pipe._headrace_runner().native)

    def start_thread(self) -> None:
        """Builds the pipeline now. The server needs no thread of its own."""
        self._pipe.build()

    def stop_thread(self) -> None:
        """Not needed: the pipeline rests when no batch is asked for."""

    def __enter__(self) -> DALIServer:
        self.start_thread()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop_thread()
