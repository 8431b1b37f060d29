"""The options of a pipeline, and their checks."""

from enum import Enum
from typing import Any, NamedTuple

from .._base.checks import positive_integer
from .._base.cores import default_threads
from ..errors import BadValueError

# The bits of DALI's executor type.
PIPELINED, ASYNC, DYNAMIC = 1, 2, 8


class StreamPolicy(Enum):
    """A tuning hint of DALI's. Headrace gives each batch in flight a stream."""

    UNSPECIFIED = 0
    SINGLE = 16
    PER_BACKEND = 32
    PER_OPERATOR = 48


class OperatorConcurrency(Enum):
    """A tuning hint of DALI's. Headrace runs side by side all that can."""

    UNSPECIFIED = 0
    NONE = 2
    BACKEND = 4
    FULL = 6


class Options(NamedTuple):
    max_batch_size: int | None
    num_threads: int | None
    device_id: int | None
    seed: int | None
    prefetch_queue_depth: Any  # as given
    cpu_queue_size: int
    gpu_queue_size: int
    exec_pipelined: bool
    enable_checkpointing: bool
    enable_memory_stats: bool
    on_error: str
    max_skipped: int
    memory_limit: int | None
    set_affinity: bool
    output_dtype: Any
    output_ndim: Any
    output_layout: Any
    py_num_workers: int
    py_start_method: str
    py_callback_pickler: Any

    # These choose among DALI's executors, and are only read back.
    exec_async: bool
    exec_dynamic: bool
    max_streams: int | None
    default_cuda_stream_priority: int | None
    stream_policy: StreamPolicy | None
    concurrency: OperatorConcurrency | None

    @property
    def batch_size(self) -> int:
        if self.max_batch_size is None:
            raise BadValueError(
                "the pipeline needs a `batch_size`, as in `@pipeline_def(batch_size=...)`"
            )
        return positive_integer("batch_size", self.max_batch_size)

    @property
    def threads(self) -> int:
        given = self.num_threads
        return default_threads() if given is None else positive_integer("num_threads", given)

    @property
    def depth(self) -> int:
        """The number of iterations in flight."""
        return max(self.cpu_queue_size, self.gpu_queue_size) if self.exec_pipelined else 1

    @property
    def executor_type(self) -> int:
        """For DALI, should it load the saved pipeline."""
        if not self.exec_pipelined:
            return 0
        if not self.exec_async:
            return PIPELINED
        return PIPELINED | ASYNC | (DYNAMIC if self.exec_dynamic else 0)

    @property
    def executor_flags(self) -> int:
        """Likewise."""
        streams: int = getattr(self.stream_policy, "value", 0)
        concurrency: int = getattr(self.concurrency, "value", OperatorConcurrency.BACKEND.value)
        return streams | concurrency


def hints_in(flags: int) -> dict[str, Any]:
    """The arguments of Pipeline that `executor_flags` came from."""

    def member(kind: type[Enum], mask: int) -> Enum | None:
        return next((each for each in kind if each.value == flags & mask), None)

    return {
        "stream_policy": member(StreamPolicy, 0x70),
        "concurrency": member(OperatorConcurrency, 0x0E),
    }


def queue_sizes(depth: Any) -> tuple[int, int]:
    """For the CPU and the GPU."""
    if not isinstance(depth, dict):
        depth = {"cpu_size": depth, "gpu_size": depth}
    if depth.keys() != {"cpu_size", "gpu_size"}:
        raise BadValueError('a `prefetch_queue_depth` dict needs "cpu_size" and "gpu_size"')
    return (
        positive_integer("prefetch_queue_depth", depth["cpu_size"]),
        positive_integer("prefetch_queue_depth", depth["gpu_size"]),
    )


def per_output(name: str, value: Any, count: int) -> list[Any]:
    """One value for all outputs, or a list, as a list."""
    if not isinstance(value, list | tuple):
        return [value] * count
    if len(value) != count:
        raise BadValueError(f"`{name}` has {len(value)} entries for {count} output(s)")
    return list(value)
