"""Names the bottleneck.

If the consumer hardly waits, it sets the pace itself. Otherwise each resource has a load: the time
for which one batch occupies it, divided by how many batches or samples it serves at once. No step
can be shorter than the largest load, so that is the bottleneck.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from .._base.cores import available_cores
from .._base.text import counted, duration
from .counters import Counters, NetworkCounters
from .misses import is_cpu_image_decoder
from .pace import Pace
from .plan import Plan, Task
from .rows import all_rows, rows_of

_NEGLIGIBLE_WAIT = 0.1  # of a step
_OFTEN_RETRIED = 0.05  # of the requests
_MOSTLY_IDLE = 0.4  # the busiest resource's share of a step, below which batches overlap too little


class Diagnosis(NamedTuple):
    kind: str  # "storage", "operator", "python", "consumer" or "unknown"
    sentence: str


class _Load(NamedTuple):
    seconds: float
    kind: str
    finding: str
    advice: str


_UNKNOWN = Diagnosis("unknown", "Too few batches have run to name a bottleneck.")


def diagnose_consumer(pace: Pace) -> Diagnosis | None:
    """None if the consumer is known to wait for data."""
    if pace.steps == 0:
        return _UNKNOWN
    waiting = (pace.waiting + pace.in_sources) / pace.elapsed
    if waiting < _NEGLIGIBLE_WAIT:
        return Diagnosis(
            "consumer",
            f"The consumer is the bottleneck: it waits for data {waiting:.0%} of the time, so "
            "speed up the training step, not the pipeline.",
        )
    return None


def diagnose(
    plan: Plan, counters: Counters, pace: Pace, serial_sources: Collection[str]
) -> Diagnosis:
    if found := diagnose_consumer(pace) if counters.batches else _UNKNOWN:
        return found
    step = pace.per_step(pace.elapsed)
    if pace.in_sources > pace.waiting:
        heaviest = _sources(plan, pace, serial_sources)
    else:
        heaviest = max(
            _storage(plan, counters, counters.per_batch(counters.storage_busy)),
            _workers(plan, counters),
            *_serial(plan, counters, step),
            *_functions(plan, counters),
            _gpu(plan, counters),
        )
        if heaviest.seconds < _MOSTLY_IDLE * step:
            advice = "raise `prefetch_queue_depth` or the batch size, as all parts are often idle"
            heaviest = heaviest._replace(advice=advice)
    return Diagnosis(heaviest.kind, f"{heaviest.finding}; {heaviest.advice}.")


def _sources(plan: Plan, pace: Pace, serial_sources: Collection[str]) -> _Load:
    seconds = pace.per_step(pace.in_sources)
    inputs = [node for node in plan.nodes() if node.role == "input"]
    who = f"feeding {inputs[0].mention}" if len(inputs) == 1 else "feeding the inputs"
    if serial_sources:
        advice = "give the source parallel=True, or use a reader"
    else:
        advice = "use a reader or, for a parallel source, raise `py_num_workers`"
    finding = f"Python is the bottleneck: {who} takes {duration(seconds)} a batch"
    return _Load(seconds, "python", finding, advice)


def _is_reader(task: Task) -> bool:
    return task.nodes[0].role == "reader"


def _storage(plan: Plan, counters: Counters, seconds: float) -> _Load:
    times = [
        times for task, times in zip(plan.tasks, counters.tasks, strict=True) if _is_reader(task)
    ]
    on_workers = sum(each.sample_time for each in times)
    on_readers = sum(each.read_time for each in times)
    if counters.network.time > (on_workers + on_readers) / 2:
        return _network(counters.network, seconds)
    if on_readers > on_workers:
        advice = (
            "move the data to a faster disk, or raise `prefetch_queue_depth` to read more at once"
        )
    else:
        cure = more_cores(plan.num_threads)
        advice = f"the reads seldom block, so pack small files into shards, or {cure}"
    read = duration((on_workers + on_readers) / 1e9 / max(counters.samples, 1))
    return _Load(
        seconds, "storage", f"Storage is the bottleneck: reading a sample takes {read}", advice
    )


def _network(network: NetworkCounters, seconds: float) -> _Load:
    answered = max(network.requests - network.retries, 1)
    finding = (
        f"The network is the bottleneck: a request for {network.bytes / answered / 1000:,.1f} KB "
        f"takes {duration(network.time / answered / 1e9)}"
    )
    if network.retries > _OFTEN_RETRIED * network.requests:
        advice = f"{network.retries / network.requests:.0%} of them fail, so look at the server"
    else:
        advice = (
            "raise `prefetch_queue_depth` to read more at once, keep shards on disk with "
            "HEADRACE_CACHE_DIR, or move the data nearer"
        )
    return _Load(seconds, "storage", finding, advice)


def more_cores(threads: int, argument: str = "num_threads") -> str:
    cores = available_cores()
    if threads < cores:
        return f"raise `{argument}` from {threads} towards {cores}"
    return f"use more than the {counted(cores, 'core')} that this process has"


def _workers(plan: Plan, counters: Counters) -> _Load:
    """They share all host work, so the operator with the largest share takes the blame."""
    times = {
        i: each.sample_time + (0 if plan.tasks[i].nodes[0].is_python else each.batch_time)
        for i, each in enumerate(counters.tasks)
    }
    row = max(all_rows(plan), key=lambda row: sum(times[i] for i in row.tasks))
    own, task = sum(times[i] for i in row.tasks), plan.tasks[max(row.tasks, key=times.__getitem__)]
    total = sum(times.values()) + counters.output_time
    seconds = counters.per_batch(total / plan.num_threads)
    if counters.output_time >= own:
        finding = "Collecting the outputs is the bottleneck, as the operators do little"
        return _Load(seconds, "operator", finding, "use larger batches, or fewer outputs")
    if _is_reader(task):
        return _storage(plan, counters, seconds)
    first = task.nodes[0]
    if first.schema == "DecodeClip":
        cure = (
            "decode on the GPU too"
            if plan.device_id >= 0 and first.device == "cpu"
            else more_cores(plan.num_threads)
        )
        advice = (
            "each clip is decoded from the key frame before it, so encode the videos smaller or "
            f"with more key frames (`headrace scan` counts them), or {cure}"
        )
    elif first.device == "mixed" and counters.decoded_on_host > 0.02 * counters.samples:
        advice = (
            f"{counted(counters.decoded_on_host, 'image')} had to be decoded on the CPU, so "
            "convert large progressive JPEGs, and the files that `headrace scan` lists, to "
            "baseline JPEG"
        )
    elif plan.device_id >= 0 and is_cpu_image_decoder(first):
        advice = f'decode with device="mixed", or {more_cores(plan.num_threads)}'
    else:
        advice = f"give it less to do, or {more_cores(plan.num_threads)}"
    finding = f"{row.mention} is the bottleneck, with {own / total:.0%} of the CPU's work"
    return _Load(seconds, "operator", finding, advice)


def _serial(plan: Plan, counters: Counters, step: float) -> Iterator[_Load]:
    """Work on whole batches, which more threads do not shorten."""
    # The executor may add batches to those that the user asked for.
    in_flight = max(
        plan.depth, counters.per_batch(sum(each.elapsed for each in counters.stages)) / step
    )
    for stage in plan.stages:
        if stage.kind == "samples" or plan.tasks[stage.tasks[0]].nodes[0].is_python:
            continue
        own, busiest = max(
            (counters.per_batch(sum(counters.tasks[i].batch_time for i in row.tasks)), row.mention)
            for row in rows_of(plan, stage.tasks)
        )
        whole = counters.per_batch(sum(counters.tasks[i].batch_time for i in stage.tasks))
        yield _Load(
            whole if stage.is_ordered else whole / min(in_flight, plan.num_threads),
            "operator",
            f"{busiest} is the bottleneck, with {duration(own)} of host time a batch",
            "it takes one batch at a time, so only making it faster helps"
            if stage.is_ordered
            else "it takes whole batches, so raise `prefetch_queue_depth` and `num_threads`",
        )


def _functions(plan: Plan, counters: Counters) -> Iterator[_Load]:
    """One thread serves all of a pipeline's Python functions."""
    times = [
        (counters.per_batch(each.batch_time), task.nodes[0].mention)
        for task, each in zip(plan.tasks, counters.tasks, strict=True)
        if task.nodes[0].is_python
    ]
    if times:
        longest, function = max(times)
        yield _Load(
            sum(seconds for seconds, _ in times),
            "python",
            f"Python is the bottleneck: {function} takes {duration(longest)} a batch",
            "replace it with operators, or move its work into a parallel external source",
        )


def _gpu(plan: Plan, counters: Counters) -> _Load:
    times = [
        (sum(counters.tasks[i].gpu_time for i in row.tasks), row.mention)
        for row in all_rows(plan)
        if not row.nodes[0].is_python
    ]
    copying = sum(stage.copy_time for stage in counters.stages)
    longest, busiest = max([*times, (copying, "Copying to the GPU")])
    finding = "The GPU is the bottleneck"
    advice = "give it less to do, or raise `prefetch_queue_depth` so that more batches overlap"
    if longest > 0:  # some batch was timed
        share = longest / (copying + sum(time for time, _ in times))
        finding = f"{busiest} is the bottleneck, with {share:.0%} of the pipeline's GPU time"
        if longest == copying:
            advice = "send less, such as encoded files or uint8, and convert on the GPU"
    return _Load(counters.per_batch(counters.gpu_busy), "operator", finding, advice)
