"""The main process's part: it keeps prepared batches in flight, and finishes them in order."""

import itertools
from collections import deque
from collections.abc import Iterator
from time import monotonic_ns
from typing import Any, NamedTuple

import torch
from torch.utils.data import default_collate
from torch.utils.data._utils.pin_memory import pin_memory

from .._profiling import watching
from .._profiling.pace import Pace
from .._transforms.forms import allocate_here
from .._transforms.items import with_values
from .._transforms.program import Notes, Pending, Program, Rows
from .._transforms.segment import Resources, Result, Segment
from ..errors import Error
from .assembly import mix, select_rows, to_device
from .log import Log
from .preparer import Job, Prepared, Preparer
from .transport import release
from .workers import Workers, batches_of

ADVICE = (
    "To decode and augment natively, have it return paths, encoded bytes or arrays, and give its "
    "transform to the loader's `transform=`."
)


class Options(NamedTuple):
    device: torch.device | None  # with its index
    workers: dict[str, Any]  # PyTorch's arguments for them
    batching: tuple[int, bool] | None = None  # of an iterable data set: the size and `drop_last`
    pins: bool = False


class Step(NamedTuple):
    job: Job
    batch: Any = None
    is_empty: bool = False  # all its samples were skipped
    error: Exception | None = None


class _Column(NamedTuple):
    program: Program
    work: Pending
    segment: Segment


class Engine:
    """Serves one loop at a time."""

    def __init__(self, preparer: Preparer, options: Options, log: Log) -> None:
        self.preparer, self.options, self._log = preparer, options, log
        device, count = options.device, options.workers["num_workers"]
        gpu_id = device.index if device is not None and device.type == "cuda" else None
        self._resources = Resources(
            max(count, 1), gpu_id, options.workers.get("prefetch_factor") or 2
        )
        self.has_run = False
        self.pace, self.num_samples = Pace(), 0
        self._notes = Notes()  # of the last step
        self._workers = None
        has_work = preparer.may_run_python() and not watching.current.needs_one_process
        if count > 0 and (has_work or options.workers.get("worker_init_fn")):
            self._workers = Workers(preparer, options.workers, options.batching)

    @property
    def has_workers(self) -> bool:
        return self._workers is not None

    @property
    def title(self) -> str:
        return f"the loader of {type(self.preparer.source.dataset).__name__}"

    @property
    def num_workers(self) -> int:
        return int(self.options.workers["num_workers"])

    def python_parts(self) -> list[str]:
        """A sentence for each thing that runs in Python."""
        source = self.preparer.source
        parts = [f"{name} runs in Python: {why}." for name, why in self._notes if why]
        if not self.preparer.programs:
            parts.append(f"{type(source.dataset).__name__} is read {source.description}. {ADVICE}")
        return parts

    def run(self, jobs: Iterator[Job], generator: torch.Generator) -> Iterator[Step]:
        """The workers' seeds come from `generator`."""
        if self._workers is not None:
            return self._steps(self._workers.run(jobs, 0, generator))
        return self._steps(self.preparer(job, allocate_here) for job in jobs)

    def run_iterable(self, seed: int, skip: int, generator: torch.Generator) -> Iterator[Step]:
        """Drops the first `skip` batches."""
        assert self.options.batching is not None
        if self._workers is not None:
            return self._steps(self._workers.run(iter(()), seed, generator), skip)
        return self._steps(
            batches_of(self.preparer, *self.options.batching, seed, allocate_here), skip
        )

    def _steps(self, prepared: Iterator[Prepared], skip: int = 0) -> Iterator[Step]:
        return watching.current.follow(self, self._in_order(prepared, skip))

    def _in_order(self, prepared: Iterator[Prepared], skip: int) -> Iterator[Step]:
        self.has_run = True
        for program in self.preparer.programs:
            program.discard()
        for dropped in itertools.islice(prepared, skip):
            release(dropped)

        queue: deque[tuple[Prepared, dict[Any, _Column]]] = deque()
        start = monotonic_ns()
        for each in prepared:
            columns = {key: self._submit(each.job, *work) for key, work in each.pending.items()}
            queue.append((each, columns))
            self.pace.note_sources(start)
            while len(queue) >= max(
                (column.segment.batches_wanted for column in columns.values()), default=1
            ):
                yield self._finish(*queue.popleft())
            start = monotonic_ns()
        self.pace.note_sources(start)
        while queue:
            yield self._finish(*queue.popleft())

    def _submit(self, job: Job, number: int, work: Pending) -> _Column:
        program, packed = self.preparer.programs[number], work.packed
        segment = program.segment(
            "finish", work.start, packed.form, work.moves is not None, self._resources
        )
        keys = job.keys if len(work.places) == len(job.keys) else job.keys[work.places]
        segment.submit(packed.batch(), keys, work.moves)
        return _Column(program, work, segment)

    def _finish(self, prepared: Prepared, columns: dict[Any, _Column]) -> Step:
        start, results, errors = monotonic_ns(), {}, []
        for key, column in columns.items():  # all are taken, so that they stay in step
            try:
                results[key] = column.segment.take(self.options.workers.get("timeout", 0))
            except Error as error:
                errors.append(error)
        try:
            return (
                Step(prepared.job, error=errors[0])
                if errors
                else self._assemble(prepared, columns, results)
            )
        except Exception as error:
            return Step(prepared.job, error=error)
        finally:
            release(prepared)
            self._notes = prepared.notes
            self.num_samples += len(prepared.job.indices)
            self.pace.note_delivery(start)

    def _assemble(
        self, prepared: Prepared, columns: dict[Any, _Column], results: dict[Any, Result]
    ) -> Step:
        job = prepared.job
        self._log.note_steps(prepared.notes)
        is_whole = not prepared.failures and all(result.is_whole() for result in results.values())
        if is_whole and prepared.items is None:
            views = {key: columns[key].segment.collated(result) for key, result in results.items()}
            return Step(
                job,
                self._deliver(
                    with_values(prepared.collated, views) if views else prepared.collated
                ),
            )

        rows = Rows(dict.fromkeys(prepared.places), job.keys)
        samples = {
            key: self._samples(column, results[key], rows) for key, column in columns.items()
        }
        for place, failure in sorted((prepared.failures | rows.failures).items()):
            self._log.note_failure(job.indices[place], failure)
        if job.indices and not rows.items:
            return Step(job, is_empty=True)
        if not columns:
            batch = (
                prepared.collated
                if prepared.items is None
                else self.preparer.collate(prepared.items)
            )
            return Step(job, self._deliver(batch))

        places = self.preparer.final_places(list(rows.items), len(job.indices))
        row_of = {place: row for row, place in enumerate(prepared.places)}
        if prepared.items is None:
            values = {
                key: default_collate([each[place] for place in places])
                for key, each in samples.items()
            }
            batch = with_values(
                select_rows(prepared.collated, [row_of[place] for place in places]), values
            )
        else:
            batch = self.preparer.collate(
                [
                    with_values(
                        prepared.items[row_of[place]],
                        {key: each[place] for key, each in samples.items()},
                    )
                    for place in places
                ]
            )
        return Step(job, self._deliver(batch))

    def _samples(self, column: _Column, result: Result, rows: Rows) -> dict[int, Any]:
        program, work, segment = column
        form, failed = work.packed.form, {work.places[row]: row for row in result.failures}

        def retry(place: int) -> Any:
            row = failed[place]
            value = work.packed.encoded(row) if form.is_encoded else None
            moves = None if work.moves is None else work.moves[[row]]
            return program.retry(
                work.start,
                form,
                value,
                result.failures[row],
                rows.keys[[place]],
                moves,
                self._resources,
            )

        good = (place for place in work.places if place not in failed)
        return dict(zip(good, segment.samples(result), strict=True)) | rows.map(retry, failed)

    def _deliver(self, batch: Any) -> Any:
        device = self.options.device
        if device is not None and device.type != "cpu":
            batch = to_device(batch, device)
        for step in self.preparer.mixing:
            batch = mix(step, batch)
        return pin_memory(batch) if self.options.pins else batch


def engine_for(preparer: Preparer, options: Options, log: Log, idle: Engine | None) -> Engine:
    """`idle` if that still fits. Users change a data set and its transform between epochs."""
    if idle is None or (idle.preparer.signature, idle.options) != (preparer.signature, options):
        return Engine(preparer, options, log)
    idle.preparer.source = preparer.source
    return idle
