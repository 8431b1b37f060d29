"""The Loader class."""

import itertools
import zlib
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from .. import _native
from .._base.checks import natural_number
from ..errors import BadTypeError, BadValueError, Error
from ..pipeline import Pipeline
from ..pipeline._runner import Outputs
from .outputs import converter
from .ranks import rank_and_world_size
from .steps import EpochSharding, Step
from .weights import cumulative_weights

_STATE_VERSION = 1


class Loader:
    """Iterates over a pipeline in exact epochs, like PyTorch's DataLoader with its sampler.

    The Loader chooses the records of the pipeline's readers, and shares each epoch among the
    ranks so that every sample comes once. Order and augmentation depend only on the seed, the
    epoch and the sample, so training can resume on another number of ranks::

        loader = headrace.Loader(pipe, shuffle=True)
        for epoch in range(loader.epoch, 90):
            loader.set_epoch(epoch)
            for images, labels in loader:
                ...

    Parameters
    ----------
    pipeline : Pipeline
        Not yet run, with readers that are not sharded. Its batch size is each rank's.
    shuffle : bool, optional
        Shuffles the whole data set anew for each epoch. By default, if the reader asks to shuffle.
    seed : int
        The same on all ranks.
    drop_last : bool
        Leaves out the samples that do not fill a step on all ranks.
    weights : sequence of float or "balanced", optional
        Draws each epoch's samples with replacement, in proportion to these weights or so that all
        classes are equally likely.
    training : bool, optional
        All ranks take the same number of steps, and a skipped sample is replaced. Otherwise no
        sample is ever repeated. By default, if samples are shuffled or weighted.
    rank, world_size : int, optional
        By default from torch.distributed, or else from the launcher's environment.
    framework : "torch", "jax", "numpy" or None
        Whose arrays to give; None gives the pipeline's own batches. A step is a tuple with an item
        for each output or, if there is just one, that item.
    ragged : list of int
        The outputs that are always lists of samples, even where their shapes happen to agree.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        shuffle: bool | None = None,
        seed: int = 0,
        drop_last: bool = False,
        weights: Any = None,
        training: bool | None = None,
        rank: int | None = None,
        world_size: int | None = None,
        framework: str | None = "torch",
        ragged: Collection[int] = (),
    ) -> None:
        if not isinstance(pipeline, Pipeline):
            raise BadTypeError(
                f"the Loader needs a Pipeline, not {type(pipeline).__name__}; "
                "call a `pipeline_def` function to get one"
            )
        self.rank, self.world_size = rank_and_world_size(rank, world_size)
        self._seed = natural_number("seed", seed, bits=64)
        self._convert = converter(framework)
        self._runner = pipeline._headrace_unused_runner()
        self._order = _native.EpochOrder(self._runner.native)

        if shuffle is False and (self._order.is_shuffled or weights is not None):
            raise BadValueError("shuffle=False contradicts `weights` or the reader's shuffling")
        self._shuffle = bool(shuffle or self._order.is_shuffled or weights is not None)
        self._weights_checksum = 0
        if weights is not None:
            cumulative = cumulative_weights(weights, self._order)
            self._order.set_weights(cumulative)
            self._weights_checksum = zlib.crc32(cumulative)

        if unknown := set(ragged).difference(range(pipeline.num_outputs)):
            raise BadValueError(f"`ragged` names output {unknown.pop()!r}, which does not exist")
        self._is_ragged = [i in ragged for i in range(pipeline.num_outputs)]

        self._runner.is_lent = True
        self.pipeline = pipeline
        self.batch_size = pipeline.max_batch_size or 0
        self.num_samples = self._order.size
        self._sharding = EpochSharding(
            self.num_samples,
            self.batch_size,
            self.rank,
            self.world_size,
            drop_last=bool(drop_last),
            equal_steps=self._shuffle if training is None else bool(training),
        )
        self._epoch = 0
        self._position = 0  # all ranks together have had the samples before this
        self._has_stepped = False  # since the position was chosen
        self._pass: object = None  # identifies the iterator that may go on
        self._scheduled: deque[Step] = deque()
        self._ahead: Iterator[Step] = iter(())  # the steps after those

    def __len__(self) -> int:
        """This rank's steps in a whole epoch."""
        return len(self._sharding)

    @property
    def epoch(self) -> int:
        """The epoch under way, or the next one. Each loop has a new one unless it is set."""
        return self._epoch

    def set_epoch(self, epoch: int) -> None:
        """Chooses the next loop's epoch. A loaded position is kept if it is in that epoch."""
        epoch = natural_number("epoch", epoch, bits=64)
        if epoch != self._epoch or self._has_stepped:
            self._go_to(epoch, 0)

    def state_dict(self) -> dict[str, int]:
        """Where training is after the last step given; the same on all ranks at the same step."""
        position = {"seed": self._seed, "epoch": self._epoch, "position": self._position}
        return {"version": _STATE_VERSION, **position, **self._identity()}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """The next loop goes on from there. Ranks, batch size and threads may have changed."""

        def field(name: str) -> int:
            if name not in state:
                raise BadValueError(f"this is not a Loader's state: it has no `{name}`")
            return natural_number(name, state[name], bits=64)

        if field("version") > _STATE_VERSION:
            raise BadValueError("this state is from a newer Headrace; upgrade to load it")
        for name, value in self._identity().items():
            if field(name) != value:
                raise BadValueError(
                    "this state is of another data set or another way to sample it: "
                    f"its `{name}` is {state[name]}, and this Loader's is {value}"
                )
        seed, epoch, position = field("seed"), field("epoch"), field("position")
        if position > self.num_samples:
            raise BadValueError(f"this state is at sample {position} of {self.num_samples}")
        self._discard_scheduled()
        self._seed = seed
        self._go_to(epoch, position)

    def __iter__(self) -> Iterator[Any]:
        """After a loop that was left early, starts the next epoch, as a DataLoader reshuffles."""
        if self._has_stepped:
            self._go_to(self._epoch + 1, 0)
        self._pass = this_pass = object()
        return self._run_epoch(this_pass, self._epoch, self._position)

    def _identity(self) -> dict[str, int]:
        return {
            "samples": self.num_samples,
            "fingerprint": self._order.fingerprint >> 11,  # so that JSON readers keep it exactly
            "shuffle": int(self._shuffle),
            "weights": self._weights_checksum,
        }

    def _go_to(self, epoch: int, position: int) -> None:
        self._epoch, self._position = epoch, position
        self._has_stepped = False
        self._pass = None

    def _run_epoch(self, this_pass: object, epoch: int, start: int) -> Iterator[Any]:
        def check_turn() -> None:
            if self._pass is not this_pass:
                raise Error("this loop was ended by a new loop, epoch or state of its Loader")

        for step in self._sharding.steps(epoch, start):
            check_turn()
            batches = self._load(step)
            if len(batches[0]) == 0:  # all its samples were skipped
                if not self._sharding.equal_steps:
                    continue
                batches = self._load_next_good(step)
            self._position, self._has_stepped = step.end, True
            converted = tuple(map(self._convert, batches, self._is_ragged))
            yield converted if len(converted) > 1 else converted[0]
        check_turn()
        self._go_to(epoch + 1, 0)

    def _load_next_good(self, step: Step) -> Outputs:
        steps = self._sharding.steps
        for other in itertools.chain(steps(step.epoch, step.end), steps(step.epoch)):
            if len((batches := self._load(other))[0]) > 0:
                return batches
        raise Error(f"none of rank {self.rank}'s samples in epoch {step.epoch} could be loaded")

    def _load(self, step: Step) -> Outputs:
        if not self._scheduled or self._scheduled[0] != step:
            self._discard_scheduled()
            # Prefetching runs on into the next epoch, so that it starts without a pause.
            steps = self._sharding.steps
            later = itertools.chain.from_iterable(map(steps, itertools.count(step.epoch + 1)))
            self._ahead = itertools.chain([step], steps(step.epoch, step.end), later)
        missing = self._runner.native.requests_wanted - len(self._scheduled)
        for upcoming in itertools.islice(self._ahead, max(0, missing)):
            self._order.schedule(
                self._seed,
                upcoming.epoch,
                upcoming.first,
                upcoming.size,
                shuffle=self._shuffle,
                keep_full=self._sharding.equal_steps,
            )
            self._scheduled.append(upcoming)
        return self._pop()

    def _pop(self) -> Outputs:
        try:
            return self._runner.pop(None)
        finally:
            # Ctrl-C leaves the batch in the engine; an error of its own does not.
            if self._runner.native.num_scheduled < len(self._scheduled):
                self._scheduled.popleft()

    def _discard_scheduled(self) -> None:
        while self._scheduled:
            with suppress(Error):
                self._pop()
