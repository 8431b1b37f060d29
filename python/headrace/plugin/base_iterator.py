"""What the iterators of all frameworks share: where an epoch ends, and what its last batch is."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any, TypeVar

from .._base.origin import warn
from .._base.private_names import IteratorNames
from ..errors import AssertedTypeError, AssertedValueError, BadValueError, Error
from ..pipeline import Pipeline
from ..pipeline._runner import Outputs, Runner
from ._shards import Shards, round_up

__all__ = ["LastBatchPolicy"]

_Self = TypeVar("_Self", bound="_DaliBaseIterator")
_Item = TypeVar("_Item")

_STATE_VERSION = 1


class LastBatchPolicy(Enum):
    """What becomes of the batch in which an epoch ends."""

    FILL = 0  # it is returned whole, with padding or samples of the next epoch
    DROP = 1  # it is left out, unless the epoch fills it
    PARTIAL = 2  # it is cut at the end of the epoch


def _pipeline_list(pipelines: Any) -> list[Pipeline]:
    pipes = list(pipelines) if isinstance(pipelines, list | tuple) else [pipelines]
    if not pipes or not all(isinstance(pipe, Pipeline) for pipe in pipes):
        raise AssertedTypeError(
            f"`pipelines` must be a Pipeline or a list of them, not {pipelines!r}"
        )
    if len(sizes := {pipe.max_batch_size for pipe in pipes}) > 1:
        raise AssertedValueError(f"the pipelines must have one batch size, not {sizes}")
    return pipes


def _policy(last_batch_policy: Any, fill_last_batch: bool | None) -> LastBatchPolicy:
    if fill_last_batch is not None:
        return LastBatchPolicy.FILL if fill_last_batch else LastBatchPolicy.PARTIAL
    if not isinstance(last_batch_policy, LastBatchPolicy):
        raise BadValueError(
            f"`last_batch_policy` must be a LastBatchPolicy, not {last_batch_policy!r}"
        )
    return last_batch_policy


def _runner(pipe: Pipeline) -> Runner:
    return pipe._headrace_runner()


class _DaliBaseIterator(IteratorNames):
    """Cuts the pipelines' batches into epochs. A subclass makes tensors in `_next_step`.

    Scripts subclass the iterators and use the attributes with one underscore, which therefore
    have DALI's names and meanings. All else is kept out of their way.
    """

    def __init__(
        self,
        pipelines: Pipeline | Sequence[Pipeline],
        size: int = -1,
        reader_name: str | None = None,
        auto_reset: bool | str | None = False,
        fill_last_batch: bool | None = None,
        last_batch_padded: bool = False,
        last_batch_policy: LastBatchPolicy = LastBatchPolicy.FILL,
        prepare_first_batch: bool = True,
    ) -> None:
        self._pipes = _pipeline_list(pipelines)
        self._num_gpus = len(self._pipes)
        self._size = int(size)
        self._reader_name = reader_name
        self._auto_reset = "yes" if auto_reset in (True, "yes") else "no"
        self._last_batch_padded = last_batch_padded
        self._last_batch_policy = _policy(last_batch_policy, fill_last_batch)
        self._prepare_first_batch = prepare_first_batch
        self._counter = 0  # samples of this epoch: in each pipeline with a reader, else in all
        if auto_reset not in (True, False, None, "yes", "no"):
            raise BadValueError(f'`auto_reset` must be a bool, "yes" or "no", not {auto_reset!r}')
        if self._size == 0:
            raise AssertedValueError(
                "`size` cannot be 0; -1 leaves it to the reader or the sources"
            )
        if reader_name and (self._size > 0 or last_batch_padded):
            raise AssertedValueError("with `reader_name`, leave out `size` and `last_batch_padded`")
        if not reader_name and self._size < 0 and self._num_gpus > 1:
            raise AssertedValueError("several pipelines need a `reader_name` or a `size`")

        for pipe in self._pipes:  # all forks come before any pipeline starts threads or CUDA
            pipe.start_py_workers()
        for pipe in self._pipes:
            pipe.build()
            has_runner = pipe._headrace.runner is not None  # not with debug=True
            if has_runner and (reader_name or self._size > 0):
                _runner(pipe).native.keep_epoch_length()
        self.__runners = [runner for pipe in self._pipes if (runner := pipe._headrace.runner)]
        self.batch_size = self.__batch_size = self._pipes[0].max_batch_size or 0
        self._headrace_stride = self.__batch_size * (1 if reader_name else self._num_gpus)
        self._headrace_shards = Shards(self._pipes, reader_name) if reader_name else None
        self._ever_consumed = False  # in this epoch
        self.__is_started = False
        self.__popped: list[Outputs | Error] = []  # of a step that has not been returned
        self.__lock = threading.RLock()
        if self._headrace_shards:
            self._size_no_pad = self._headrace_shards.num_samples
            self._shards_num = self._headrace_shards.count
            self._is_stick_to_shard = self._headrace_shards.is_sticky
            self._last_batch_padded = self._headrace_shards.is_padded
        elif self._size < 0:
            self._last_batch_policy, self._last_batch_padded = LastBatchPolicy.FILL, False

        self.__restore()
        if prepare_first_batch:
            self._headrace_start()
            if self.__is_finished():
                self._report_no_data_in_pipeline()

    def _report_no_data_in_pipeline(self) -> None:
        if not self._pipes[0].is_restored_from_checkpoint:
            raise Error(
                "the first epoch has no batch: a source is empty, or the policy is DROP and "
                "the shard is smaller than a batch"
            )

    # Epochs.

    @property
    def size(self) -> int:
        """The samples of this epoch, which for a reader are those of one shard; or -1."""
        return self._size

    def __len__(self) -> int:
        """The steps of this epoch, or 0 if only the sources know."""
        size = max(self._size, 0)
        if self._last_batch_policy is not LastBatchPolicy.DROP:
            size = round_up(size, self._headrace_stride)
        return size // self._headrace_stride

    def __follow_shards(self) -> None:
        if not (shards := self._headrace_shards):
            return
        if self._last_batch_policy is LastBatchPolicy.DROP:
            self._size = shards.smallest
        elif shards.is_padded:
            self._size = shards.largest
        else:
            self._size = round_up(shards.most_left(), self._headrace_stride)

    def __is_finished(self) -> bool:
        drops = self._last_batch_policy is LastBatchPolicy.DROP
        if 0 <= self._size < self._counter + (self._headrace_stride if drops else 1):
            return True
        # The queues are kept full, so an empty one means that a source has ended its epoch.
        waiting = self._pipes[len(self.__popped) :]
        return self.__is_started and any(pipe.empty() for pipe in waiting)

    def reset(self) -> None:
        """Starts the next epoch. In the middle of one of known size, it only warns."""
        with self.__lock:
            self.__reset()

    def __reset(self) -> None:
        if self._ever_consumed:
            self._headrace_start()
        if not self.__is_finished():
            if not self._ever_consumed:
                return
            if self._size > 0:
                warn("reset() has no effect in the middle of an epoch")
                return
        if self._last_batch_policy is LastBatchPolicy.DROP and self._counter < self._size:
            self._headrace_start()
            with suppress(Error, StopIteration):  # nobody needs the samples, good or bad
                self.__take(lambda outputs: None)

        carries = self._last_batch_policy is LastBatchPolicy.FILL and not self._last_batch_padded
        carries = carries and 0 < self._size <= self._counter
        if shards := self._headrace_shards:
            shards.next_epoch(self._counter - min(shards.ahead) if carries else None)
            self._counter = min(shards.ahead)
            self.__follow_shards()
        else:
            self._counter = self._counter % self._size if carries else 0
        self._ever_consumed = self.__is_started = False
        for pipe in self._pipes:
            pipe.reset()
        self._headrace_start()

    def __iter__(self: _Self) -> _Self:
        with self.__lock:
            if self._ever_consumed and self._first_batch is None:
                self._headrace_start()
                if self.__is_finished():
                    self.reset()
        return self

    # Steps.

    def _headrace_start(self) -> None:
        if not self.__is_started:
            for pipe in self._pipes:
                if pipe.empty():
                    pipe.schedule_run()
            self.__is_started = True

    def __pop(self) -> list[Outputs]:
        """The next step's batches; the same ones until that step is counted."""
        waiting = self._pipes[len(self.__popped) :]
        for pipe in waiting:
            pipe.schedule_run()  # first, so that a source's exception loses no batch
        for runner in self.__runners[len(self.__popped) :]:
            runner.in_transit = []
        for pipe in waiting:
            try:
                self.__popped.append(pipe.share_outputs())
            except Error as error:
                self.__popped.append(error)
        outputs = []
        for outcome in self.__popped:
            if isinstance(outcome, Error):
                raise outcome
            outputs.append(outcome)
        return outputs

    def __take(self, convert: Callable[[list[Outputs]], _Item]) -> _Item:
        """A step that failed counts too, so that pipelines and epochs stay in step."""
        try:
            item = convert(self.__pop())
        except Error:
            if len(self.__popped) == len(self._pipes):
                self.__count_step()
            raise
        self.__count_step()
        return item

    def __count_step(self) -> None:
        self.__popped, self._ever_consumed = [], True
        self._counter += self._headrace_stride
        for runner in self.__runners:
            runner.in_transit = None

    def _next_step(self, convert: Callable[[list[tuple[Outputs, int | None]]], _Item]) -> _Item:
        """`convert` gets each pipeline's outputs and, if they are to be cut, how many samples stay.

        After Ctrl-C, the step comes again.
        """
        before = None

        def finish(outputs: list[Outputs]) -> _Item:
            nonlocal before
            item = convert(list(zip(outputs, self.__counts(), strict=False)))
            in_transit = [runner.in_transit for runner in self.__runners]
            before = self.__popped, self._counter, self._ever_consumed, in_transit
            return item

        try:
            with self.__lock:
                if self._first_batch is not None:
                    early: _Item = self._first_batch
                    self._first_batch, self._ever_consumed = None, True
                    return early
                self._headrace_start()
                if self.__is_finished():
                    self._ever_consumed = True
                    self._end_iteration()
                item = self.__take(finish)
        except BaseException:
            if before is not None:
                self.__popped, self._counter, self._ever_consumed, in_transit = before
                for runner, batches in zip(self.__runners, in_transit, strict=True):
                    runner.in_transit = batches
            raise
        return item

    def __counts(self) -> Sequence[int | None]:
        is_last = self._counter + self._headrace_stride >= self._size
        if self._last_batch_policy is not LastBatchPolicy.PARTIAL or not is_last:
            return [None] * len(self._pipes)
        if shards := self._headrace_shards:
            return [shards.sizes[shard] - self._counter for shard in shards.ids]
        return range(self._size - self._counter, 0, -self.__batch_size)

    def __next__(self) -> Any:
        raise NotImplementedError("a framework's iterator provides `__next__`")

    def next(self) -> Any:
        return self.__next__()

    # Checkpoints.

    def checkpoints(self) -> list[bytes]:
        """For each pipeline, a `checkpoint=` from which a new iterator goes on where this is."""
        if not all(pipe._headrace.options.enable_checkpointing for pipe in self._pipes):
            raise BadValueError("checkpoints need `enable_checkpointing` on every pipeline")
        with self.__lock:
            state = json.dumps(self.__state()).encode()
            return [_runner(pipe).checkpoint(state) for pipe in self._pipes]

    def __state(self) -> dict[str, Any]:
        state: dict[str, Any] = {
            "version": _STATE_VERSION,
            "counter": self._counter,
            "stepped": self._ever_consumed,
        }
        if self._headrace_shards:
            state |= {"epoch": self._headrace_shards.epoch, "ahead": self._headrace_shards.ahead}
        return state

    def __restore(self) -> None:
        saved = {
            _runner(pipe).restored_iterator_data if pipe.is_restored_from_checkpoint else b""
            for pipe in self._pipes
        }
        if len(saved) > 1:
            raise BadValueError("the pipelines must come from one call of `checkpoints()`")
        if data := saved.pop():
            try:
                self.__adopt(json.loads(data))
            except (ValueError, KeyError, TypeError) as error:
                raise BadValueError(f"cannot restore the iterator: {error}") from None
        self.__follow_shards()

    def __adopt(self, state: dict[str, Any]) -> None:
        if state["version"] != _STATE_VERSION:
            raise ValueError(f"its state has version {state['version']}, from a newer Headrace")
        if len(state.get("ahead", ())) != (
            self._headrace_shards.count if self._headrace_shards else 0
        ):
            raise ValueError("the checkpoint was made with another `reader_name`")
        self._counter, self._ever_consumed = int(state["counter"]), bool(state["stepped"])
        if self._headrace_shards:
            self._headrace_shards.go_to(int(state["epoch"]))
            self._headrace_shards.ahead = [int(count) for count in state["ahead"]]
