"""From output nodes and options to the definition that the engine is built from."""

from collections.abc import Sequence
from typing import Any

from .. import _native
from .._enums import DALIDataType, to_dali_type
from .._graph.constants import as_node
from .._graph.instance import Instance, edge
from ..data_node import DataNode
from ..errors import BadTypeError
from ._options import Options, optional_integer, per_output, positive_integer


def output_nodes(outputs: Sequence[Any]) -> list[DataNode]:
    """Numbers and arrays become constants. One list of nodes stands for its items."""

    def holds_nodes(value: Any) -> bool:
        return isinstance(value, list | tuple) and any(isinstance(v, DataNode) for v in value)

    if len(outputs) == 1 and holds_nodes(outputs[0]):
        outputs = outputs[0]
    nodes = []
    for i, output in enumerate(outputs):
        if holds_nodes(output):
            raise BadTypeError(f"output {i} is a list of data nodes; unpack it with `*`")
        try:
            nodes.append(as_node(output))
        except BadTypeError:
            raise BadTypeError(
                f"output {i} must be a data node, a number or an array, not {type(output).__name__}"
            ) from None
    return nodes


def declared_dtypes(options: Options, count: int) -> list[DALIDataType | None]:
    return [
        None if dtype is None or dtype is DALIDataType.NO_TYPE else to_dali_type(dtype)
        for dtype in per_output("output_dtype", options.output_dtype, count)
    ]


def declared_ranks(options: Options, count: int) -> list[int | None]:
    ranks = per_output("output_ndim", options.output_ndim, count)
    return [optional_integer("output_ndim", rank) for rank in ranks]


def make_definition(
    options: Options, operators: Sequence[Instance], outputs: Sequence[DataNode]
) -> _native.Definition:
    definition = _native.Definition(
        max_batch_size=positive_integer("batch_size", options.max_batch_size),
        num_threads=positive_integer("num_threads", options.num_threads),
        device_id=options.device_id,
        seed=options.seed,
        prefetch_depth=options.depth,
        set_affinity=options.set_affinity,
    )
    for operator in operators:
        definition.add_operator(operator.spec)
    for node, dtype, rank, layout in zip(
        outputs,
        declared_dtypes(options, len(outputs)),
        declared_ranks(options, len(outputs)),
        per_output("output_layout", options.output_layout, len(outputs)),
        strict=True,
    ):
        definition.add_output(edge(node), dtype, rank, layout or None)
    return definition
