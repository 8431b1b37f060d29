"""Runs the pipeline for the references in a batch."""

from __future__ import annotations

import threading
import uuid
from collections import deque
from collections.abc import Callable
from typing import Any

from .....errors import BadTypeError, BadValueError, Error
from .....pipeline import Pipeline
from .....pipeline._runner import Outputs
from .....tensors._torch import Receiver
from ..._tensors import to_dense
from ._references import DALIOutputBatchRef, Proxy, replace_references


class _Run:
    outcome: Outputs | Error | None = None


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
        self._receiver: Receiver | None = None
        self._lock = threading.Lock()

    def produce_data(self, obj: Any) -> Any:
        """Puts tensors in place of this server's collated references, at any depth of `obj`."""
        return self._submit(obj)()

    def _submit(self, data: Any) -> Callable[[], Any]:
        """Starts the runs that `data` needs. The result waits for them, and returns the data."""
        runs: dict[tuple[int, ...], _Run] = {}

        def start(reference: DALIOutputBatchRef) -> Any:
            key = tuple(map(id, reference.calls))
            if reference.server == self._name and key not in runs:
                runs[key] = self._start(reference.calls)
            return reference

        def finish(reference: DALIOutputBatchRef) -> Any:
            if reference.server != self._name:
                return reference
            return self._output(runs[tuple(map(id, reference.calls))], reference.output)

        replace_references(data, start)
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

    def _output(self, run: _Run, index: int) -> Any:
        with self._lock:
            while run.outcome is None:  # those before it may belong to another loop
                try:
                    outcome: Outputs | Error = self._pipe.outputs()
                except Error as error:
                    outcome = error
                self._running.popleft().outcome = outcome
            if isinstance(run.outcome, Error):
                raise run.outcome
            self._receiver = self._receiver or Receiver(self._pipe._headrace_runner().native)
            return to_dense(self._receiver, run.outcome[index])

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
