"""Iterators whose steps are PyTorch tensors."""

from collections.abc import Sequence
from typing import Any

from ...errors import AssertedValueError
from ...pipeline import Pipeline
from ...pipeline._runner import Outputs
from ...tensors._torch import Receiver
from .._output_map import by_name, checked_names
from ..base_iterator import LastBatchPolicy, _DaliBaseIterator
from ._tensors import to_dense, to_torch_coo


def _receivers(pipelines: Sequence[Pipeline]) -> list[Receiver]:
    runners = (pipeline._headrace.runner for pipeline in pipelines)  # None with debug=True
    return [Receiver(runner.native if runner else None) for runner in runners]


class DALIGenericIterator(_DaliBaseIterator):
    """Each step is a list with, for each pipeline, a dict of tensors. Text is a list of str.

    The tensors are the pipeline's outputs, not copies, and stay valid for as long as they are
    held. On the GPU they are in PyTorch's own memory, so `record_stream` works as usual.

    Parameters
    ----------
    pipelines : Pipeline or list of Pipeline
    output_map : list of str
        A key for each output.
    size : int
        The samples of an epoch, in all pipelines together. With neither this nor `reader_name`,
        an epoch ends when a source raises `StopIteration`.
    reader_name : str, optional
        The reader whose shard is an epoch.
    auto_reset : bool, "yes" or "no"
        Calls `reset` when an epoch ends. Otherwise the next `iter()` does.
    fill_last_batch : bool, optional
        An old way to choose the policy: True is FILL, False is PARTIAL.
    dynamic_shape : bool
        A tuning hint of DALI's. Shapes may always change from step to step.
    last_batch_padded : bool
        With `size`: the last batch is filled with padding, not with samples of the next epoch.
    last_batch_policy : LastBatchPolicy
    prepare_first_batch : bool
        Starts the pipelines now, instead of at the first step.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        self.output_map = checked_names(output_map)
        self._output_categories = set(self.output_map)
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
        self.__receivers = _receivers(self._pipes)

    def __next__(self) -> list[dict[str, Any]]:
        return self._next_step(lambda steps: list(map(self.__convert, self.__receivers, steps)))

    def __convert(self, receiver: Receiver, step: tuple[Outputs, int | None]) -> dict[str, Any]:
        outputs, count = step
        return by_name(self.output_map, outputs, lambda i: to_dense(receiver, outputs[i], count))


class DALIClassificationIterator(DALIGenericIterator):
    """A `DALIGenericIterator` for two outputs, named "data" and "label"."""

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        super().__init__(
            pipelines,
            ["data", "label"],
            size,
            reader_name,
            auto_reset,
            fill_last_batch,
            dynamic_shape,
            last_batch_padded,
            last_batch_policy,
            prepare_first_batch,
        )


class DALIRaggedIterator(_DaliBaseIterator):
    """Like `DALIGenericIterator`, for outputs whose samples may differ in shape.

    `output_types` has a tag for each output: DENSE_TAG (the default) for one tensor,
    SPARSE_LIST_TAG for a list of tensors, or SPARSE_COO_TAG for a sparse tensor.
    """

    DENSE_TAG = "dense"
    SPARSE_LIST_TAG = "sparse_list"
    SPARSE_COO_TAG = "sparse_coo"

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        output_map: Sequence[str],
        size: int = -1,
        reader_name: str | None = None,
        output_types: Sequence[str] | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        dynamic_shape: bool | None = False,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        self.output_map = checked_names(output_map)
        self.__tags = list(output_types or [self.DENSE_TAG] * len(self.output_map))
        known = {self.DENSE_TAG, self.SPARSE_LIST_TAG, self.SPARSE_COO_TAG}
        if len(self.__tags) != len(self.output_map) or not known.issuperset(self.__tags):
            raise AssertedValueError(
                f"`output_types` needs one of {sorted(known)} for each name in `output_map`, "
                f"got {self.__tags}"
            )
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
        self.__receivers = _receivers(self._pipes)

    def __next__(self) -> list[dict[str, Any]]:
        return self._next_step(lambda steps: list(map(self.__convert, self.__receivers, steps)))

    def __convert(self, receiver: Receiver, step: tuple[Outputs, int | None]) -> dict[str, Any]:
        outputs, count = step

        def convert(i: int) -> Any:
            if self.__tags[i] == self.SPARSE_LIST_TAG and not outputs[i]._handle.is_text:
                return receiver.ragged(outputs[i])[:count]
            if self.__tags[i] == self.SPARSE_COO_TAG:
                return to_torch_coo(receiver.ragged(outputs[i]), count)
            return to_dense(receiver, outputs[i], count)

        return by_name(self.output_map, outputs, convert)
