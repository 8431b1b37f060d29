"""Saved pipelines and checkpoints, as far as Python has a part in them."""

import re
from typing import Any, NamedTuple

from .. import _native
from .._base.enums import DALIDataType
from .._callbacks.feeder import Feeder
from .._graph.node import DataNode
from ..errors import BadTypeError, BadValueError, Error
from ._definition import Parts
from ._options import ASYNC, DYNAMIC, PIPELINED, hints_in


def as_bytes(name: str, value: Any) -> bytes:
    if not isinstance(value, bytes | bytearray | memoryview):
        raise BadTypeError(f"`{name}` must be bytes, not {type(value).__name__}")
    return bytes(value)


def load(serialized_pipeline: Any, filename: Any = None) -> tuple[Parts, dict[str, Any]]:
    """The graph, and the arguments for Pipeline that were saved with it."""
    if (serialized_pipeline is None) == (filename is None):
        raise BadValueError("give exactly one of `serialized_pipeline` and `filename`")
    if filename is None:
        definition = _native.Definition.parse(as_bytes("serialized_pipeline", serialized_pipeline))
    else:
        with open(filename, "rb") as file:
            try:
                definition = _native.Definition.parse(file.read())
            except Error as error:
                raise type(error)(f"{filename}: {error}") from None

    params = definition.params
    names, devices, dtypes, ranks, layouts = zip(*definition.outputs, strict=True)
    arguments = {
        "batch_size": params.max_batch_size,
        "num_threads": params.num_threads,
        "device_id": params.device_id,
        "seed": params.seed,
        "prefetch_queue_depth": params.prefetch_depth,
        "enable_checkpointing": params.enable_checkpointing,
        "on_error": "skip" if params.skip_bad_samples else "raise",
        "max_skipped": params.max_skipped,
        "memory_limit": params.memory_limit or None,
        "set_affinity": params.set_affinity,
        "exec_pipelined": bool(params.executor_type & PIPELINED),
        "exec_async": bool(params.executor_type & ASYNC),
        "exec_dynamic": bool(params.executor_type & DYNAMIC),
        **hints_in(params.executor_flags),
        "output_dtype": [DALIDataType(dtype) for dtype in dtypes],
        "output_ndim": ranks,
        "output_layout": layouts,
    }
    specs = definition.operators
    feeders = {spec.name: Feeder([spec.name]) for spec in specs if spec.is_input}
    try:
        keys = [key.decode() for key in definition.output_names]
    except UnicodeDecodeError:
        raise Error("cannot load the saved pipeline: an output's name is damaged") from None
    return Parts(specs, list(map(DataNode, names, devices)), keys, feeders, (), {}, {}), arguments


def saved_to(filename: Any, content: bytes) -> bytes:
    if filename is not None:
        _native.write_file_atomically(filename, content)
    return content


class Position(NamedTuple):
    """What the callbacks of external sources are told about an iteration."""

    epoch: int = 0
    iteration: int = 0  # within the epoch

    def encode(self) -> bytes:
        return b"epoch %d, iteration %d" % self

    @staticmethod
    def decode(data: bytes) -> "Position":
        """A checkpoint from a C client has that client's data here, or none."""
        match = re.fullmatch(rb"epoch (\d+), iteration (\d+)", data)
        return Position(*map(int, match.groups())) if match else Position()
