"""The Loader class."""

import functools
import itertools
import threading
import weakref
import zlib
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from .. import _native
from .._base.checks import natural_number
from .._base.origin import warn
from ..errors import BadTypeError, BadValueError, Error
from ..pipeline import Pipeline
from ..pipeline._runner import Outputs
from .outputs import Converter, check_framework
from .ranks import Place, find_place
from .steps import EpochSharding, Step
from .weights import cumulative_weights

_STATE_VERSION = 1


class _Loop:
    """One `for` over a Loader. Until its first step, the epoch can still be chosen."""

    def __init__(self, loader: "Loader") -> None:
        self._loader = loader
        self.sharding: EpochSharding | None = None  # once it has started
        self.has_ended = False

    def __iter__(self) -> "_Loop":
        return self

    def __next__(self) -> Any:
        return self._loader._next(self)

    def close(self) -> None:
        self.has_ended = True


def _no_loop() -> None:
    return None


class _Sampler:
    """Where training frameworks look for `set_epoch`."""

    def __init__(self, loader: "Loader") -> None:
        self.set_epoch = loader.set_epoch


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
        By default from torch.distributed or jax.distributed, or else from the launcher's
        environment, as they are when a loop starts.
    framework : "torch", "jax", "numpy" or None
        Whose arrays to give; None gives the pipeline's own batches. A step is a tuple with an item
        for each output or, if there is just one, that item. It is a dict if the pipeline returns
        one. Text is a list of str.
    ragged : list of int or str
        The outputs, by number or key, that are always lists of samples, even where their shapes
        happen to agree.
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
        ragged: Collection[int | str] = (),
    ) -> None:
        if not isinstance(pipeline, Pipeline):
            raise BadTypeError(
                f"the Loader needs a Pipeline, not {type(pipeline).__name__}; "
                "call a `pipeline_def` function to get one"
            )
        self._given_place = rank, world_size
        self._last_place = find_place(rank, world_size)
        self._seed = natural_number("seed", seed, bits=64)
        check_framework(framework)
        self._runner = pipeline._headrace_unused_runner()
        self._convert = Converter(framework, self._runner, pipeline.num_outputs, ragged)
        self._gives_arrays = framework is not None
        self._order = _native.EpochOrder(self._runner.native)

        if shuffle is False and (self._order.is_shuffled or weights is not None):
            raise BadValueError("shuffle=False contradicts `weights` or the reader's shuffling")
        self._shuffle = bool(shuffle or self._order.is_shuffled or weights is not None)
        self._weights_checksum = 0
        if weights is not None:
            cumulative = cumulative_weights(weights, self._order)
            self._order.set_weights(cumulative)
            self._weights_checksum = zlib.crc32(cumulative)

        self._runner.is_lent = True
        self.pipeline = pipeline
        self.batch_size = pipeline.max_batch_size or 0
        self.num_samples = self._order.size
        self._drops_last = bool(drop_last)
        self._is_training = self._shuffle if training is None else bool(training)
        self._epoch = 0
        self._position = 0  # all ranks together have had the samples before this
        self._has_stepped = False  # since the position was chosen
        self._loop: Callable[[], _Loop | None] = _no_loop  # the one that may go on, held weakly
        self._lock = threading.RLock()
        self._scheduled: deque[Step] = deque()
        self._ahead: Iterator[Step] = iter(())  # the steps after those

    def __len__(self) -> int:
        """This rank's steps in a whole epoch."""
        return len(self._sharding(self.rank, self.world_size))

    @property
    def rank(self) -> int:
        return self._place().rank

    @rank.setter
    def rank(self, rank: int) -> None:
        self._given_place = rank, self._given_place[1] or self.world_size

    @property
    def world_size(self) -> int:
        return self._place().world_size

    @world_size.setter
    def world_size(self, world_size: int) -> None:
        rank = self._given_place[0]
        self._given_place = self.rank if rank is None else rank, world_size

    @functools.cached_property
    def classes(self) -> list[str]:
        """As `Pipeline.classes` gives them. Without any, there is no such attribute."""
        try:
            return self.pipeline.classes()
        except Error as error:
            raise AttributeError(f"the Loader has no `classes`: {error}") from None

    @property
    def sampler(self) -> _Sampler:
        """For frameworks that call `loader.sampler.set_epoch`, as Lightning does."""
        return _Sampler(self)

    @property
    def epoch(self) -> int:
        """The epoch under way, or the next one. Each loop has a new one unless it is set."""
        return self._epoch

    def set_epoch(self, epoch: int, *, step: int | None = None) -> None:
        """Chooses the next loop's epoch. A loaded position is kept if it is in that epoch.

        With `step`, the loop leaves out that many steps, and reads nothing of them.
        """
        epoch = natural_number("epoch", epoch, bits=64)
        with self._lock:
            if step is not None:
                self._go_to(epoch, self._position_after(natural_number("step", step, bits=64)))
            elif epoch != self._epoch or self._has_stepped:
                self._go_to(epoch, 0)

    def _position_after(self, count: int) -> int:
        sharding = self._sharding(0, self.world_size)  # no rank takes more steps than the first
        if count > len(sharding):
            raise BadValueError(f"`step` is {count}, but an epoch has {len(sharding)} steps")
        return max((step.end for step in itertools.islice(sharding.steps(0), count)), default=0)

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
        with self._lock:
            self._discard_scheduled()
            self._seed = seed
            self._go_to(epoch, position)

    def __iter__(self) -> Iterator[Any]:
        """After a loop that was left early, starts the next epoch, as a DataLoader reshuffles."""
        with self._lock:
            if self._has_stepped:
                self._go_to(self._epoch + 1, 0)
            loop = _Loop(self)
            self._loop = weakref.ref(loop)
            return loop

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
        if (loop := self._loop()) is not None and loop.sharding is not None:
            self._loop = _no_loop

    def _sharding(self, rank: int, world_size: int) -> EpochSharding:
        return EpochSharding(
            self.num_samples, self.batch_size, rank, world_size, self._drops_last, self._is_training
        )

    def _place(self) -> Place:
        self._last_place = find_place(*self._given_place, self._last_place)
        return self._last_place

    def _start(self) -> EpochSharding:
        rank, world_size, doubt = self._place()
        if doubt:
            warn(
                f"the Loader takes this process for rank {rank} of {world_size}, although {doubt}; "
                "give it `rank` and `world_size` to settle that"
            )
        return self._sharding(rank, world_size)

    def _next(self, loop: _Loop) -> Any:
        """A step counts once it is returned, or has failed. After Ctrl-C it comes again."""
        before = None
        try:
            with self._lock:
                step, item = self._prepare_step(loop)
                before = self._position, self._has_stepped
                self._position, self._has_stepped = step.end, True
        except BaseException:
            if before is not None:
                self._position, self._has_stepped = before
            raise
        return item

    def _prepare_step(self, loop: _Loop) -> tuple[Step, Any]:
        if loop.has_ended:
            raise StopIteration
        if self._loop() is not loop:
            raise Error("this loop was ended by a new loop, epoch or state of its Loader")
        sharding = loop.sharding = self._start() if loop.sharding is None else loop.sharding
        for step in sharding.steps(self._epoch, self._position):
            try:
                items = self._load_items(sharding, step)
            except Error:
                self._position, self._has_stepped = step.end, True
                raise
            if items is not None:
                return step, self._convert.step(items)
        self._epoch, self._position, self._has_stepped = self._epoch + 1, 0, False
        self._loop, loop.has_ended = _no_loop, True
        raise StopIteration

    def _load_items(self, sharding: EpochSharding, step: Step) -> tuple[Any, ...] | None:
        """None for a step that is left out."""
        batches = self._load(sharding, step)
        if len(batches[0]) > 0:
            return self._convert.items(batches)

        # All its samples were skipped.
        if not self._is_training and sharding.world_size == 1:
            return None
        if not self._is_training and not self._gives_arrays:
            return batches
        good = self._load_next_good(sharding, step)
        if good is None and self._is_training:
            raise Error(
                f"none of rank {sharding.rank}'s samples in epoch {step.epoch} could be loaded"
            )
        if good is None:
            return tuple([] for _ in batches)
        items = self._convert.items(good)
        # To leave the step out would put this rank's state ahead of the others'.
        return items if self._is_training else tuple(item[:0] for item in items)

    def _load_next_good(self, sharding: EpochSharding, step: Step) -> Outputs | None:
        steps = sharding.steps
        for other in itertools.chain(steps(step.epoch, step.end), steps(step.epoch)):
            if len((batches := self._load(sharding, other))[0]) > 0:
                return batches
        return None

    def _load(self, sharding: EpochSharding, step: Step) -> Outputs:
        # The counts differ after Ctrl-C at an odd moment. Any step can simply be loaded again.
        is_in_step = len(self._scheduled) == self._runner.num_scheduled
        if not (is_in_step and self._scheduled and self._scheduled[0] == step):
            self._discard_scheduled()
            # Prefetching runs on into the next epoch, so that it starts without a pause.
            steps = sharding.steps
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
                keep_full=self._is_training,
            )
            self._scheduled.append(upcoming)
        try:
            return self._runner.pop(None)
        finally:
            if self._runner.num_scheduled < len(self._scheduled):
                self._scheduled.popleft()

    def _discard_scheduled(self) -> None:
        self._scheduled.clear()
        self._runner.discard_scheduled()
