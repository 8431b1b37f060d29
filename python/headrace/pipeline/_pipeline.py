"""The Pipeline class."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeVar

from .. import _native
from .._base.checks import error_policy, natural_number, optional_integer, positive_integer
from .._base.enums import DALIDataType
from .._base.private_names import PipelineNames
from .._graph import scope
from .._graph.node import DataNode
from .._graph.op_node import producer
from .._profiling.counters import Counters
from .._profiling.plan import Plan
from ..errors import BadTypeError, Error
from ._attributes import OptionAttribute, State
from ._classes import check_reader_name, class_list
from ._definition import Parts, declared_dtypes, declared_ranks, make_definition, output_nodes
from ._options import (
    OperatorConcurrency,
    Options,
    StreamPolicy,
    queue_sizes,
)
from ._runner import Outputs, Runner
from ._saved import as_bytes, load, saved_to

if TYPE_CHECKING:
    from .._profiling.stats import Stats

_Self = TypeVar("_Self", bound="Pipeline")


class SkippedSample(NamedTuple):
    source: str  # such as the file's name; empty if unknown
    cause: str
    operator: str


class Pipeline(PipelineNames):
    """A graph of operators, and the workers that run it ahead of the caller.

    Define the graph with `pipeline_def`, with `set_outputs` inside `with pipe:`, or by overriding
    `define_graph`. Then each `run` returns a batch.

    Parameters
    ----------
    batch_size : int
        The number of samples in a batch; external sources may give fewer.
    num_threads : int, optional
        The number of CPU workers. By default one for each core, up to 16; torchrun's ranks on one
        machine share the cores.
    device_id : int, optional
        The GPU. By default the current one, if the graph needs any.
    seed : int, optional
        Fixes all random numbers, whatever the number of threads.
    exec_pipelined : bool
        If False, nothing is prefetched.
    prefetch_queue_depth : int or dict
        The number of batches in flight. Of "cpu_size" and "gpu_size", the larger counts. A GPU
        pipeline that keeps you waiting may add more, unless this is 1 or `memory_limit` is set.
    enable_memory_stats : bool
        Measures every sample, for `executor_statistics()`.
    enable_checkpointing : bool
        Allows `checkpoint()`.
    checkpoint : bytes, optional
        Continue from this result of `checkpoint()`. The graph and the data set must be the same.
    py_num_workers : int
        The number of processes that call parallel external sources.
    py_start_method : "fork", "spawn" or "forkserver"
    py_callback_pickler : optional
        Pickles those sources unless the method is "fork": a module with `dumps` and `loads`, or a
        tuple of it and keyword arguments for the two. By default `pickle`, then `cloudpickle`.
    output_dtype, output_ndim, output_layout : optional
        What the outputs must have: one value, or a list with one or None for each output.
    on_error : "raise" or "skip"
        With "skip", a sample that cannot be read or decoded is replaced by the next good one, with
        a warning. `skipped_samples` lists them.
    max_skipped : int
        More different bad samples than this, or more in a row, are an error after all.
    memory_limit : int, optional
        Prefetches fewer batches if they would take more bytes than this, host and GPU together.

    The other arguments tune DALI's executors and change nothing here.
    """

    batch_size = OptionAttribute[int | None]("max_batch_size")
    max_batch_size = OptionAttribute[int | None]()
    num_threads = OptionAttribute[int | None]()
    device_id = OptionAttribute[int | None]()
    seed = OptionAttribute[int | None]()
    prefetch_queue_depth = OptionAttribute[int | dict[str, int]]()
    cpu_queue_size = OptionAttribute[int]()
    gpu_queue_size = OptionAttribute[int]()
    set_affinity = OptionAttribute[bool]()
    py_num_workers = OptionAttribute[int]()
    py_start_method = OptionAttribute[str]()
    exec_pipelined = OptionAttribute[bool]()
    exec_async = OptionAttribute[bool]()
    exec_dynamic = OptionAttribute[bool]()
    enable_memory_stats = OptionAttribute[bool]()
    max_streams = OptionAttribute[int | None]()
    default_cuda_stream_priority = OptionAttribute[int | None]()
    stream_policy = OptionAttribute[StreamPolicy | None]()
    concurrency = OptionAttribute[OperatorConcurrency | None]()

    def __init__(
        self,
        batch_size: int | None = None,
        num_threads: int | None = None,
        device_id: int | None = None,
        seed: int | None = None,
        exec_pipelined: bool = True,
        prefetch_queue_depth: int | dict[str, int] = 2,
        exec_async: bool = True,
        bytes_per_sample: int = 0,
        set_affinity: bool = False,
        max_streams: int | None = None,
        default_cuda_stream_priority: int | None = None,
        *,
        enable_memory_stats: bool = False,
        enable_checkpointing: bool = False,
        checkpoint: bytes | None = None,
        py_num_workers: int = 1,
        py_start_method: str = "fork",
        py_callback_pickler: Any = None,
        output_dtype: Any = None,
        output_ndim: Any = None,
        output_layout: Any = None,
        exec_dynamic: bool | None = None,
        experimental_exec_dynamic: bool | None = None,
        stream_policy: StreamPolicy | None = None,
        concurrency: OperatorConcurrency | None = None,
        on_error: str = "raise",
        max_skipped: int = 1000,
        memory_limit: int | None = None,
    ) -> None:
        if memory_limit is not None:
            memory_limit = positive_integer("memory_limit", memory_limit, bits=64)
        if checkpoint is not None:
            checkpoint = as_bytes("checkpoint", checkpoint)
        cpu_queue_size, gpu_queue_size = queue_sizes(prefetch_queue_depth)
        options = Options(
            max_batch_size=optional_integer("batch_size", batch_size),
            num_threads=optional_integer("num_threads", num_threads),
            device_id=optional_integer("device_id", device_id),
            seed=optional_integer("seed", seed, bits=64),
            prefetch_queue_depth=prefetch_queue_depth,
            cpu_queue_size=cpu_queue_size,
            gpu_queue_size=gpu_queue_size,
            exec_pipelined=bool(exec_pipelined),
            enable_checkpointing=bool(enable_checkpointing) or checkpoint is not None,
            on_error=error_policy(on_error),
            max_skipped=natural_number("max_skipped", max_skipped),
            memory_limit=memory_limit,
            set_affinity=bool(set_affinity),
            output_dtype=output_dtype,
            output_ndim=output_ndim,
            output_layout=output_layout,
            py_num_workers=py_num_workers,
            py_start_method=py_start_method,
            py_callback_pickler=py_callback_pickler,
            exec_async=exec_async,
            exec_dynamic=False not in (exec_dynamic, experimental_exec_dynamic),
            enable_memory_stats=enable_memory_stats,
            max_streams=max_streams,
            default_cuda_stream_priority=default_cuda_stream_priority,
            stream_policy=stream_policy,
            concurrency=concurrency,
        )
        self._headrace = State(options, checkpoint)

    # Defining the graph.

    @staticmethod
    def current() -> Pipeline | None:
        """The pipeline that is being defined on this thread."""
        current: Pipeline | None = scope.current_pipeline()
        return current

    @staticmethod
    def push_current(pipeline: Pipeline | None) -> Pipeline | None:
        """Makes a pipeline current, and returns the one that was."""
        previous = Pipeline.current()
        scope.push(pipeline, scope.DETACHED if pipeline is None else pipeline._headrace.graph)
        return previous

    @staticmethod
    def pop_current() -> None:
        scope.pop()

    def __enter__(self: _Self) -> _Self:
        scope.push(self, self._headrace.graph)
        return self

    def __exit__(self, *exception: object) -> None:
        scope.pop()

    def define_graph(self) -> Any:
        """For subclasses: calls operators and returns the output nodes."""
        raise NotImplementedError(
            "the pipeline has no outputs: return them from its function, call `set_outputs`, or "
            "override `define_graph`"
        )

    def set_outputs(self, *output_data_nodes: Any) -> None:
        """Takes a node for each output, or one dict of them, whose keys then name the outputs."""
        state = self._headrace
        if state.runner is not None or state.workers is not None:
            raise Error("the outputs cannot change once the pipeline is built or has workers")
        with self:
            state.outputs, state.output_names = output_nodes(output_data_nodes)

    def add_sink(self, edge: DataNode) -> None:
        """Runs the node's operator even if no output needs it."""
        self._headrace.graph.sinks.append(producer(edge))

    def __defined_outputs(self) -> list[DataNode]:
        state = self._headrace
        with state.lock:
            if state.outputs is None:
                with self:
                    outputs = self.define_graph()
                    if state.outputs is None:  # it may have called `set_outputs` itself
                        listed = outputs if isinstance(outputs, list | tuple) else [outputs]
                        state.outputs, state.output_names = output_nodes(listed)
        return state.outputs

    def _headrace_parts(self) -> Parts:
        state = self._headrace
        return state.loaded or Parts.of(state.graph, self.__defined_outputs(), state.output_names)

    def _headrace_runner(self) -> Runner:
        state = self._headrace
        if state.runner is None:
            with state.lock:
                state.runner = state.runner or self.__make_runner()
        return state.runner

    @property
    def _headrace_is_built(self) -> bool:
        return self._headrace.runner is not None

    def __make_runner(self) -> Runner:
        state, parts = self._headrace, self._headrace_parts()
        self.__start_workers(parts)
        runner = Runner(state.options, parts, state.workers)
        if state.checkpoint is not None:
            runner.restore(state.checkpoint)
        return runner

    def build(self) -> None:
        """Checks the graph, lists the readers' files and starts the workers.

        Any method that needs a built pipeline builds it. If a reader has `lazy_init=True`, this
        one only defines the graph and starts the workers, and leaves the rest to the others.
        """
        if self._headrace.runner is None and any(
            spec.is_lazy for spec in self._headrace_parts().specs
        ):
            self.start_py_workers()
        else:
            self._headrace_runner()

    def start_py_workers(self) -> None:
        """Starts the processes of parallel external sources, which `build` would do too.

        With "fork", call this before the program starts threads or uses CUDA.
        """
        with self._headrace.lock:
            if self._headrace.runner is None:
                self.__start_workers(self._headrace_parts())

    def __start_workers(self, parts: Parts) -> None:
        state, options = self._headrace, self._headrace.options
        callbacks = [callback for callback in parts.callbacks().values() if callback.is_parallel]
        if callbacks and state.workers is None:
            from .._callbacks.workers.prefetcher import Workers  # multiprocessing is slow to import

            size = positive_integer("py_num_workers", options.py_num_workers)
            state.workers = Workers(
                callbacks, size, options.py_start_method, options.py_callback_pickler
            )

    def external_source_shm_statistics(self) -> dict[str, list[int]]:
        """The sizes of the workers' blocks of shared memory, whole and per sample."""
        workers = self._headrace.workers
        blocks = workers.blocks() if workers else []
        return {
            "capacities": [size for size, _ in blocks],
            "per_sample_capacities": [size // samples for size, samples in blocks],
        }

    # Asking about it.

    @property
    def exec_separated(self) -> bool:
        return isinstance(self._headrace.options.prefetch_queue_depth, dict)

    @property
    def is_restored_from_checkpoint(self) -> bool:
        return self._headrace.checkpoint is not None

    @property
    def num_outputs(self) -> int:
        return len(self.__defined_outputs())

    def output_dtype(self) -> list[DALIDataType | None]:
        """As declared to the constructor."""
        return declared_dtypes(self._headrace.options, len(self.__defined_outputs()))

    def output_ndim(self) -> list[int | None]:
        """As declared to the constructor."""
        return declared_ranks(self._headrace.options, len(self.__defined_outputs()))

    def output_stream(self) -> None:
        """There is no stream to wait for: outputs are complete when they are returned."""
        return None

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        """The size and sharding of the named reader, or a dict of those of all readers."""
        readers = self._headrace_runner().native.readers()
        check_reader_name(name, readers)
        return readers if name is None else readers[name]

    def epoch_size(self, name: str | None = None) -> Any:
        """The named reader's samples in all shards, padding included, or a dict for all readers."""
        if name is None:
            return {key: meta["epoch_size_padded"] for key, meta in self.reader_meta().items()}
        return self.reader_meta(name)["epoch_size_padded"]

    def classes(self, name: str | None = None) -> list[str]:
        """The names of class folders or COCO categories, so that `classes()[label]` is a label's.

        `name` chooses among readers whose classes differ. Label 0, if no class has it, is
        "__background__", and any other such label is "N/A".
        """
        native = self._headrace_runner().native
        return class_list(native.classes(), native.readers(), name)

    def input_feed_count(self, input_name: str) -> int:
        """How many batches fill the queue before the first run. One is enough to run."""
        return self._headrace_runner().depth

    def empty(self) -> bool:
        """Whether all scheduled iterations have been returned."""
        runner = self._headrace.runner
        return runner is None or runner.num_scheduled == 0

    # Running it.

    def iter_setup(self) -> None:
        """For subclasses: feeds the inputs of one iteration, or raises `StopIteration`."""

    def feed_input(
        self,
        data_node: DataNode | str,
        data: Any,
        layout: str | None = None,
        cuda_stream: Any = None,
        use_copy_kernel: bool = False,
    ) -> None:
        """Queues a batch for an external source, given as its node or its name.

        The data is copied before this returns, unless the source has `no_copy`. `cuda_stream`
        produces GPU data, for arrays that do not say. `use_copy_kernel` changes nothing.
        """
        name = data_node.name if isinstance(data_node, DataNode) else data_node
        self._headrace_runner().feed(name, data, layout, cuda_stream)

    def run(self, cuda_stream: Any = None, /, **pipeline_inputs: Any) -> Outputs:
        """Returns the next batch of each output, after feeding `pipeline_inputs` by name.

        The result is a tuple. If the pipeline returns a dict, it takes that one's keys as well as
        numbers, and has `keys`, `values` and `items`.

        Raises `StopIteration` once a source has, and the batches before that have been returned.
        Threads may share a pipeline: each call gets the result of its own inputs.
        `cuda_stream` is the stream that will use the outputs, for consumers that do not say.
        """
        return self._headrace_runner().run(pipeline_inputs, self.iter_setup, cuda_stream)

    def schedule_run(self) -> None:
        """Starts one more iteration without waiting; the first call fills the queue."""
        self._headrace_runner().schedule_next(self.iter_setup)

    def share_outputs(self, cuda_stream: Any = None) -> Outputs:
        """Waits for the oldest scheduled iteration. Raises `StopIteration` if there is none."""
        return self._headrace_runner().pop(cuda_stream)

    def outputs(self, cuda_stream: Any = None) -> Outputs:
        """The same as `share_outputs`."""
        return self._headrace_runner().pop(cuda_stream)

    def traces(self) -> dict[str, dict[str, str]]:
        """The notes that operators attached to the last batch returned, by operator and key."""
        return self._headrace_runner().traces()

    def skipped_samples(self) -> list[SkippedSample]:
        """What `on_error="skip"` has left out of the batches returned so far, each once."""
        return [SkippedSample(*fields) for fields in self._headrace_runner().native.skipped()]

    def release_outputs(self) -> None:
        """Not needed: outputs own their memory, which is reused once they are dropped."""

    def enable_api_check(self, enable: bool) -> None:
        """Not needed: `run` and `schedule_run` can be mixed."""

    def reset(self) -> None:
        """Starts the next epoch if a source has raised `StopIteration`; else does nothing."""
        if self._headrace.runner is not None:
            self._headrace.runner.reset()

    def _headrace_unused_runner(self) -> Runner:
        """For a Loader. Its seed is in each key, so the pipeline must not draw one of its own."""
        state = self._headrace
        if state.runner is not None:
            state.runner.check_unused()
        if state.options.seed is None:
            state.options = state.options._replace(seed=0)
            state.runner = None
        return self._headrace_runner()

    # Showing what it does. Rich is slow to import, so these import what they need when called.

    def explain(self, file: IO[str] | None = None) -> None:
        """Prints the stages as they will run, what is fused, and what misses a fast path."""
        from .._profiling.explain import explain
        from .._profiling.misses import find_misses
        from .._profiling.tables import show

        runner = self._headrace_runner()
        plan = Plan.of(runner.native, runner.calls)
        misses = find_misses(plan, runner.serial_sources)
        show(explain(plan, misses), sys.stdout if file is None else file)

    def save_graph_to_dot_file(
        self,
        filename: Any,
        *,
        show_tensors: bool = False,
        show_ids: bool | None = None,
        use_colors: bool = False,
    ) -> None:
        """Writes the graph as it will run, for Graphviz.

        `show_tensors` gives each output of an operator a node of its own, and `use_colors` each
        device a colour. `show_ids` means nothing, here as in DALI.
        """
        from .._profiling.dot import as_dot

        plan = Plan.of(self._headrace_runner().native)
        saved_to(filename, as_dot(plan, show_tensors, use_colors).encode())

    def stats(self, reset: bool = False) -> Stats:
        """Time, waits and memory by stage and operator, and the bottleneck. It prints as a table.

        The first batch, which warms up, is left out. With `reset`, so are all batches until now
        in later calls.
        """
        from .._profiling.stats import make_stats

        runner = self._headrace_runner()
        profiler = _native.profiler_of(runner.native)
        plan = Plan.of(runner.native, runner.calls)
        stats = make_stats(plan, Counters.of(profiler), runner.pace, runner.serial_sources)
        if reset:
            profiler.reset()
            runner.pace.reset()
        return stats

    @contextmanager
    def record_trace(self, filename: Any) -> Iterator[None]:
        """Writes what each thread and GPU stream does during a `with` block, for Perfetto."""
        from .._profiling.trace import Recording, as_json

        runner = self._headrace_runner()
        recording = Recording(_native.profiler_of(runner.native), runner.pace)
        try:
            yield
        finally:
            saved_to(filename, as_json(recording.finish()))

    def executor_statistics(self) -> dict[str, dict[str, list[int]]]:
        """By operator, the bytes of each output's largest batch and largest sample so far.

        It is empty without `enable_memory_stats`. An output that fusion never stores has 0 bytes.
        Operators share pools, so the reserved sizes repeat the real ones.
        """
        from .._profiling.stats import memory_by_operator

        native = self._headrace_runner().native
        if not self.enable_memory_stats:
            return {}
        return memory_by_operator(Plan.of(native), Counters.of(_native.profiler_of(native)))

    # Saving it.

    def serialize(self, define_graph: Any = None, filename: Any = None) -> bytes:
        """The graph and its options in DALI's format, also written to `filename` if given.

        `define_graph` stands in for the method of that name. The `source` of an external source
        is not saved: the loaded pipeline has an input to feed there.
        """
        if define_graph is not None:
            if not callable(define_graph):
                raise BadTypeError("`define_graph` must be callable; give a path as `filename=`")
            with self:
                outputs = define_graph()
            self.set_outputs(*(outputs if isinstance(outputs, tuple) else [outputs]))
        parts = self._headrace_parts()
        if parts.functions:
            raise Error("a pipeline that calls a Python function cannot be serialized")
        definition = make_definition(self._headrace.options, parts)
        return saved_to(filename, definition.serialize())

    @classmethod
    def deserialize(
        cls, serialized_pipeline: bytes | None = None, filename: Any = None, **kwargs: Any
    ) -> Pipeline:
        """A built pipeline from what Headrace or DALI serialized. No code in it is run.

        `kwargs` are arguments of Pipeline, which override the saved ones.
        """
        parts, saved = load(serialized_pipeline, filename)
        given = {name: value for name, value in kwargs.items() if value is not None}
        pipeline = Pipeline(**{**saved, **given})
        pipeline.__adopt(parts)
        return pipeline

    def deserialize_and_build(self, serialized_pipeline: bytes) -> None:
        """Takes the graph from saved bytes, and those options that the constructor left unset."""
        state = self._headrace
        if state.runner is not None:
            raise Error("the pipeline is built already")
        parts, saved = load(serialized_pipeline)
        defaults = Pipeline(**saved)._headrace.options
        state.options = Options._make(
            default if own is None else own
            for own, default in zip(state.options, defaults, strict=True)
        )
        self.__adopt(parts)

    @staticmethod
    def _headrace_from(parts: Parts, options: Options, checkpoint: bytes | None) -> Pipeline:
        """One more pipeline of a finished graph, built."""
        pipeline = Pipeline()
        pipeline._headrace = State(options, checkpoint)
        pipeline.__adopt(parts)
        return pipeline

    def __adopt(self, parts: Parts) -> None:
        self._headrace.loaded = parts
        self._headrace.outputs, self._headrace.output_names = parts.outputs, parts.output_names
        self.build()

    def checkpoint(self, filename: Any = None) -> bytes:
        """The state after the last batch returned, for `Pipeline(checkpoint=...)`.

        If `filename` is given, that file is replaced whole or not at all.
        """
        return saved_to(filename, self._headrace_runner().checkpoint())
