"""From output nodes and options to the definition that a native pipeline is built from."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import Any, NamedTuple

from .. import _native
from .._base.checks import optional_integer
from .._base.enums import DALIDataType, to_dali_type
from .._callbacks.callback import Callback
from .._callbacks.feeder import Feeder
from .._callbacks.function import Function
from .._graph.constant_nodes import as_node
from .._graph.node import DataNode
from .._graph.op_node import native_edge, needed_by, producer
from .._graph.scope import Graph, LibraryCall
from ..errors import BadTypeError, BadValueError
from ._options import Options, per_output


class Parts(NamedTuple):
    """A finished graph, whether it was defined here or loaded."""

    specs: list[_native.Spec]
    outputs: list[DataNode]
    output_names: Sequence[str]  # empty unless the pipeline returns a dict
    feeders: dict[str, Feeder]  # by the name of the input
    input_names: Collection[str]  # with those that no output needs
    functions: Mapping[int, Function]
    calls: Mapping[str, LibraryCall]  # by the names of the operators that they added

    @staticmethod
    def of(graph: Graph, outputs: list[DataNode], output_names: Sequence[str]) -> "Parts":
        operators = needed_by([*map(producer, outputs), *graph.sinks])
        feeders = {op.name: op.feeder for op in operators if op.feeder is not None}
        specs = [op.spec for op in operators]
        calls = {op.name: op.library_call for op in operators if op.library_call}
        return Parts(
            specs, outputs, output_names, feeders, graph.input_names, graph.functions, calls
        )

    def callbacks(self) -> dict[Feeder, Callback]:
        return {f: f.callback for f in self.feeders.values() if f.callback is not None}

    def with_new_sources(self) -> "Parts":
        """For another pipeline, whose sources start over and are called in its own process."""
        new = {feeder: copy(feeder) for feeder in self.feeders.values()}
        for feeder, callback in self.callbacks().items():
            new[feeder].callback = Callback(*callback.arguments)
        return self._replace(feeders={name: new[old] for name, old in self.feeders.items()})


def _checked_keys(outputs: Mapping[Any, Any]) -> list[str]:
    if not outputs:
        raise BadValueError("the dict of outputs is empty")
    for key in outputs:
        if not isinstance(key, str):
            raise BadTypeError(f"an output's key must be a str, not {key!r:.80}")
        if not key or not key.isprintable():
            raise BadValueError(f"an output's key must be printable and not empty, got {key!r:.80}")
    return list(outputs)


def output_nodes(outputs: Sequence[Any]) -> tuple[list[DataNode], list[str]]:
    """Numbers and arrays become constants. One list or dict of nodes stands for its items.

    Also returns a dict's keys.
    """

    def holds_nodes(value: Any) -> bool:
        return isinstance(value, list | tuple) and any(isinstance(v, DataNode) for v in value)

    names = []
    if len(outputs) == 1 and isinstance(outputs[0], Mapping):
        names, outputs = _checked_keys(outputs[0]), list(outputs[0].values())
    elif len(outputs) == 1 and holds_nodes(outputs[0]):
        outputs = outputs[0]
    nodes = []
    for i, output in enumerate(outputs):
        subject = f'output "{names[i]}"' if names else f"output {i}"
        if isinstance(output, Mapping) or (names and holds_nodes(output)):
            raise BadTypeError(
                f"{subject} is a {type(output).__name__}, and outputs cannot be nested; "
                "return one dict with a key for each data node"
            )
        if holds_nodes(output):
            raise BadTypeError(f"output {i} is a list of data nodes; unpack it with `*`")
        try:
            nodes.append(as_node(output))
        except BadTypeError:
            raise BadTypeError(
                f"{subject} must be a data node, a number or an array, not {type(output).__name__}"
            ) from None
    return nodes, names


def declared_dtypes(options: Options, count: int) -> list[DALIDataType | None]:
    return [
        None if dtype is None or dtype is DALIDataType.NO_TYPE else to_dali_type(dtype)
        for dtype in per_output("output_dtype", options.output_dtype, count)
    ]


def declared_ranks(options: Options, count: int) -> list[int | None]:
    ranks = per_output("output_ndim", options.output_ndim, count)
    return [optional_integer("output_ndim", rank) for rank in ranks]


def _params(options: Options) -> _native.Params:
    params = _native.Params()
    params.max_batch_size = options.batch_size
    params.num_threads = options.threads
    params.device_id = options.device_id
    params.seed = options.seed
    params.prefetch_depth = options.depth
    params.enable_checkpointing = options.enable_checkpointing
    params.skip_bad_samples = options.on_error == "skip"
    params.max_skipped = options.max_skipped
    params.memory_limit = options.memory_limit or 0
    params.set_affinity = options.set_affinity
    params.executor_type = options.executor_type
    params.executor_flags = options.executor_flags
    return params


def make_definition(options: Options, parts: Parts) -> _native.Definition:
    definition = _native.Definition()
    definition.params = _params(options)
    for spec in parts.specs:
        definition.add_operator(spec)
    outputs = parts.outputs
    for node, name, dtype, rank, layout in zip(
        outputs,
        parts.output_names or [""] * len(outputs),
        declared_dtypes(options, len(outputs)),
        declared_ranks(options, len(outputs)),
        per_output("output_layout", options.output_layout, len(outputs)),
        strict=True,
    ):
        definition.add_output(native_edge(node), dtype, rank, layout or None, name)
    return definition
