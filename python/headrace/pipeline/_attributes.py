"""What a pipeline stores, and the read-only attributes that show it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, TypeVar

from .._graph import scope
from .._graph.node import DataNode
from ._definition import Parts
from ._options import OperatorConcurrency, Options, StreamPolicy
from ._runner import Runner

if TYPE_CHECKING:
    from .._callbacks.workers.prefetcher import Workers

_Value = TypeVar("_Value")


class State:
    """All that a pipeline stores, under one name that subclasses will not pick."""

    def __init__(self, options: Options, checkpoint: bytes | None) -> None:
        self.options = options
        self.checkpoint = checkpoint
        self.graph = scope.Graph()
        self.loaded: Parts | None = None
        self.outputs: list[DataNode] | None = None
        self.workers: Workers | None = None
        self.runner: Runner | None = None


class _Option(Generic[_Value]):
    """A read-only attribute that shows an option."""

    def __init__(self, field: str = "") -> None:
        self._field = field

    def __set_name__(self, owner: type, name: str) -> None:
        self._field = self._field or name

    def __get__(self, pipeline: Attributes | None, owner: type | None = None) -> _Value:
        value = self if pipeline is None else getattr(pipeline._headrace.options, self._field)
        return value  # type: ignore[return-value]

    def __set__(self, pipeline: Attributes, value: _Value) -> None:
        raise AttributeError(f"`{self._field}` is set by the constructor of Pipeline")


class Attributes:
    _headrace: State

    batch_size = _Option[int | None]("max_batch_size")
    max_batch_size = _Option[int | None]()
    num_threads = _Option[int | None]()
    device_id = _Option[int | None]()
    seed = _Option[int | None]()
    prefetch_queue_depth = _Option[int | dict[str, int]]()
    cpu_queue_size = _Option[int]()
    gpu_queue_size = _Option[int]()
    set_affinity = _Option[bool]()
    py_num_workers = _Option[int]()
    py_start_method = _Option[str]()
    exec_pipelined = _Option[bool]()
    exec_async = _Option[bool]()
    exec_dynamic = _Option[bool]()
    enable_memory_stats = _Option[bool]()
    max_streams = _Option[int | None]()
    default_cuda_stream_priority = _Option[int | None]()
    stream_policy = _Option[StreamPolicy | None]()
    concurrency = _Option[OperatorConcurrency | None]()

    @property
    def exec_separated(self) -> bool:
        return isinstance(self._headrace.options.prefetch_queue_depth, dict)

    @property
    def is_restored_from_checkpoint(self) -> bool:
        return self._headrace.checkpoint is not None
