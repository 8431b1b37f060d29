"""What `pipeline_def(debug=True)` gives."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, NoReturn

from ..._base.streams import stream_handle
from ..._eager.call import Resources
from ..._eager.generator import RNG
from ..._graph import scope
from ..._graph.node import DataNode
from ...errors import Error
from ...tensors._batch import TensorList
from .._classes import check_reader_name, class_list
from .._definition import declared_dtypes, declared_ranks, output_nodes
from .._named import with_names
from .._options import Options, per_output
from .._pipeline import Pipeline, SkippedSample
from .._runner import Outputs
from .run import Progress, Run


def _needs_graph(what: str) -> Error:
    return Error(f"{what} needs a graph, and a pipeline with debug=True has none")


def _check_declared(options: Options, outputs: Outputs) -> None:
    count = len(outputs)
    layouts = [
        layout or None for layout in per_output("output_layout", options.output_layout, count)
    ]
    declared = zip(
        declared_dtypes(options, count), declared_ranks(options, count), layouts, strict=True
    )
    for i, (output, wanted) in enumerate(zip(outputs, declared, strict=True)):
        found = (output.dtype, output.ndim(), output.layout())
        for name, one, other in zip(("dtype", "ndim", "layout"), wanted, found, strict=True):
            if one is not None and one != other:
                raise Error(f"pipeline output {i}: `output_{name}` is {one}, but it has {other}")


def _packed(output: TensorList[Any]) -> Any:
    """As a graph gives it: one block, unless the samples are on the host and of several shapes."""
    is_dense = output.is_dense_tensor() or output.device_id() is not None
    return type(output)._wrap(output._packed()) if is_dense else output


class DebugPipeline(Pipeline):
    """Calls its function for each batch, when that is asked for. Nothing runs ahead."""

    _built_progress: Progress | None = None

    def __init__(self, function: Callable[[], Any], **options: Any) -> None:
        super().__init__(**options)
        if self._headrace.options.enable_checkpointing:
            raise _needs_graph("checkpointing")
        if self._headrace.options.on_error == "skip":
            raise _needs_graph('on_error="skip"')
        self._function = function
        self._last_run: Run | None = None
        self._finished: deque[Outputs] = deque()  # and not yet returned
        self._num_outputs: int | None = None
        self._has_ended = False

    @property
    def _progress(self) -> Progress:
        if self._built_progress is not None:
            return self._built_progress
        options = self._headrace.options
        made = Progress(
            Resources(options.threads, options.device_id),
            options.batch_size,
            RNG(options.seed).seed,
        )
        # Not under the lock, which a run holds while it waits to be fed.
        progress: Progress = vars(self).setdefault("_built_progress", made)
        return progress

    @property
    def _headrace_is_built(self) -> bool:
        return self._built_progress is not None

    def build(self) -> None:
        """Checks the options. Operators are made as the function reaches them."""
        _ = self._progress

    def start_py_workers(self) -> None:
        """Not needed: all sources are called in this process."""

    def _compute(self) -> Outputs:
        if self._last_run is not None:
            self._last_run.forget()
        progress = self._progress
        run = self._last_run = Run(progress)
        scope.push(self, run.graph)
        try:
            result = self._function()
            nodes, names = output_nodes(result if isinstance(result, tuple) else [result])
            outputs = with_names((_packed(run.data_of(node)) for node in nodes), names)
        except StopIteration:
            run.size = 0
            raise
        finally:
            scope.pop()
            progress.samples_done += run.size
            progress.inputs.iteration += 1
        _check_declared(self._headrace.options, outputs)
        self._num_outputs, self._headrace.output_names = len(outputs), names
        return outputs

    def schedule_run(self) -> None:
        """Computes one more batch, now."""
        with self._headrace.lock:
            if self._has_ended:
                return
            try:
                self._finished.append(self._compute())
            except StopIteration:
                self._has_ended = True
            else:
                self._progress.inputs.check_fed_names()

    _run_once = schedule_run

    def _prefetch(self) -> None:
        if self.empty():
            self.schedule_run()

    def share_outputs(self, cuda_stream: Any = None) -> Outputs:
        with self._headrace.lock:
            if not self._finished:
                raise StopIteration
            outputs = self._finished.popleft()
        for output in outputs if cuda_stream is not None else ():
            output._handle.used_on(stream_handle(cuda_stream))
        return outputs

    outputs = share_outputs

    def run(self, cuda_stream: Any = None, /, **pipeline_inputs: Any) -> Outputs:
        with self._headrace.lock:
            for name, data in pipeline_inputs.items():
                self.feed_input(name, data)
            if not self._finished:
                self.schedule_run()
            return self.share_outputs(cuda_stream)

    def feed_input(
        self,
        data_node: DataNode | str,
        data: Any,
        layout: str | None = None,
        cuda_stream: Any = None,
        use_copy_kernel: bool = False,
    ) -> None:
        name = data_node.name if isinstance(data_node, DataNode) else data_node
        self._progress.inputs.feed(name, data, layout, cuda_stream)

    def input_feed_count(self, input_name: str) -> int:
        return 1

    def empty(self) -> bool:
        return not self._finished

    def reset(self) -> None:
        if self._has_ended:
            self._has_ended = False
            self._progress.inputs.epoch += 1
            self._progress.inputs.iteration = 0

    def _run_first(self) -> None:
        """Only a run shows the readers and outputs. Its batch is kept for the next `run`."""
        if self._num_outputs is None:
            self.schedule_run()

    @property
    def num_outputs(self) -> int:
        self._run_first()
        return self._num_outputs or 0

    def output_dtype(self) -> list[Any]:
        return declared_dtypes(self._headrace.options, self.num_outputs)

    def output_ndim(self) -> list[int | None]:
        return declared_ranks(self._headrace.options, self.num_outputs)

    def reader_meta(self, name: str | None = None) -> dict[str, Any]:
        self._run_first()
        readers = {key: dict(meta) for key, meta in self._progress.reader_meta.items()}
        check_reader_name(name, readers)
        return readers if name is None else readers[name]

    def classes(self, name: str | None = None) -> list[str]:
        self._run_first()
        return class_list(self._progress.classes, self._progress.reader_meta, name)

    def skipped_samples(self) -> list[SkippedSample]:
        return []

    def set_outputs(self, *output_data_nodes: Any) -> NoReturn:
        raise Error("with debug=True, the pipeline's function must return its outputs")

    def serialize(self, define_graph: Any = None, filename: Any = None) -> NoReturn:
        raise _needs_graph("`serialize`")

    def _headrace_parts(self) -> NoReturn:
        raise _needs_graph("a TensorFlow data set or a proxy")

    def _headrace_runner(self) -> NoReturn:
        raise _needs_graph("a Loader, a checkpoint or a report on the stages")
