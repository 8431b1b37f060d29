"""Transforms in a row."""

from collections.abc import Iterable
from typing import Any

import torch

from ...._base.checks import optional_integer, positive_integer
from ....errors import BadTypeError
from .._devices import CPU
from .._operator import Operator

__all__ = ["Compose"]

# Arguments of `Pipeline` that only tune DALI's executor.
_PIPELINE_HINTS = frozenset(
    """bytes_per_sample concurrency default_cuda_stream_priority enable_conditionals
    enable_memory_stats exec_async exec_dynamic exec_pipelined max_streams prefetch_queue_depth
    set_affinity stream_policy""".split()  # noqa: SIM905
)


class Compose(Operator):
    """Applies transforms in order, in one graph where it can. If one is for the GPU, all run there.

    Each image of a batch gets random parameters of its own.

    Args:
        op_list: Transforms of this module or of torchvision, or any functions of one image.
        batch_size: A tuning hint of DALI's. A call may have any number of images.
        num_threads: The native threads. By default, one for each core.
        dali_pipeline_kwargs: `seed`, `device_id`, and the tuning hints of `Pipeline`. Without a
            seed, `torch.manual_seed` decides the random numbers.
    """

    def __init__(
        self,
        op_list: Iterable[Any],
        batch_size: int | None = None,
        num_threads: int | None = None,
        **dali_pipeline_kwargs: Any,
    ) -> None:
        options = dali_pipeline_kwargs
        if unknown := sorted(options.keys() - _PIPELINE_HINTS - {"seed", "device_id"}):
            raise BadTypeError(f"Compose takes no argument `{unknown[0]}`")
        super().__init__("cpu", seed=options.get("seed"))
        self.op_list = list(op_list)
        self._steps = self._include(self.op_list)
        if num_threads is not None:
            self._num_threads = positive_integer("num_threads", num_threads)
        gpu_id = optional_integer("device_id", options.get("device_id"))
        if gpu_id is not None and self._device != CPU:
            self._device = torch.device("cuda", gpu_id)
