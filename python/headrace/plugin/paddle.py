"""Feeds PaddlePaddle."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle

from .._base.arrays import import_array
from .._base.checks import natural_number
from .._base.streams import LEGACY_DEFAULT
from ..errors import AssertedValueError
from ..pipeline import Pipeline
from ..pipeline._runner import Outputs
from ..tensors._batch import TensorList
from ..tensors._sample import Tensor
from ._output_map import by_name, checked_names
from .base_iterator import LastBatchPolicy, _DaliBaseIterator

__all__ = ["DALIClassificationIterator", "DALIGenericIterator", "LastBatchPolicy", "feed_ndarray"]


def feed_ndarray(dali_tensor: Tensor | TensorList[Any], ptr: int, cuda_stream: Any = None) -> int:
    """Copies the data to an address, which it returns. With a stream, a GPU copy is only queued."""
    dali_tensor.copy_to_external(ptr, cuda_stream, non_blocking=cuda_stream is not None)
    return ptr


def _share(whole: Tensor, shape: Sequence[int]) -> Any:
    """The first elements of `whole` as a Paddle tensor of this shape."""
    first = whole._handle.cut(import_array(np.array([shape], np.int64), LEGACY_DEFAULT), "")
    gpu_id = whole.device_id()
    stream = None if gpu_id is None else paddle.device.cuda.current_stream(gpu_id).cuda_stream
    return paddle.framework.core.from_dlpack(type(whole)._wrap(first.sample(0)).__dlpack__(stream))


def _to_paddle(batch: TensorList[Any], count: int | None, lod_level: int) -> Any:
    """The first `count` samples. The `lod_level` outer axes of each are joined with the batch's."""
    if batch._handle.is_text:
        return batch.as_strings()[:count]
    shapes = batch.shape()[:count]
    if not lod_level:
        whole = batch.as_tensor()
        return _share(whole, [len(shapes), *whole.shape()[1:]])
    rests = {shape[lod_level:] for shape in batch.shape()}
    if lod_level > batch.ndim() or len(rests) > 1:
        raise AssertedValueError(
            f"with LoD level {lod_level}, the samples need that many axes, and must agree in all "
            f"later ones; their shapes are {sorted(set(batch.shape()))[:4]}"
        )
    lengths = [
        [shape[axis] for shape in shapes for _ in range(math.prod(shape[:axis]))]
        for axis in range(lod_level)
    ]
    whole = batch.as_reshaped_tensor([sum(map(math.prod, batch.shape()))])
    tensor = _share(whole, [sum(lengths[-1]), *rests.pop()])
    tensor.set_recursive_sequence_lengths(lengths)
    return tensor


class DALIGenericIterator(_DaliBaseIterator):
    """Each step is a list with, for each pipeline, a dict of Paddle's `DenseTensor`s.

    They are the pipeline's outputs, not copies, and stay valid for as long as they are held. An
    entry of `output_map` is a name, or a pair of a name and a LoD level for samples that differ in
    that many outer axes. The other arguments are as for PyTorch's iterator.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str | tuple[str, int]],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        pairs = [(entry, 0) if isinstance(entry, str) else entry for entry in output_map]
        self.output_map = checked_names([name for name, _ in pairs])
        self.__levels = [natural_number("a LoD level", level) for _, level in pairs]
        _DaliBaseIterator.__init__(
            self,
            pipelines,
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )

    def __next__(self) -> list[dict[str, Any]]:
        return self._next_step(lambda steps: [self.__convert(*step) for step in steps])

    def __convert(self, outputs: Outputs, count: int | None) -> dict[str, Any]:
        return by_name(
            self.output_map, outputs, lambda i: _to_paddle(outputs[i], count, self.__levels[i])
        )


class DALIClassificationIterator(DALIGenericIterator):
    """A `DALIGenericIterator` for two outputs, named "data" and "label"."""

    def __init__(self, pipelines: Pipeline | Sequence[Pipeline], *args: Any, **kwargs: Any) -> None:
        super().__init__(pipelines, ["data", "label"], *args, **kwargs)
