"""The Loader class."""

import functools
import itertools
import threading
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from .. import _native
from .._base.checks import natural_number, positive_integer
from .._base.origin import warn
from ..errors import BadTypeError, BadValueError, Error
from ..pipeline import Pipeline
from ..pipeline._pipeline import SkippedSample
from .batches import LEFT_OUT, Batches
from .outputs import check_framework
from .pipeline_batches import PipelineBatches
from .ranks import Place, find_place
from .steps import EpochSharding, Step
from .weights import sample_weights

# A state may have other keys too, such as a trainer's.
_STATE_FIELDS = (
    *("version", "seed", "epoch", "position", "samples", "fingerprint", "shuffle", "weights"),
    *("blocks", "epoch_samples", "samples_before", "window"),
)

# Where the arguments of a DataLoader go.
_IN_THE_PIPELINE = {
    **{
        name: f"give it to the pipeline, as in `@pipeline_def({name}=...)`"
        for name in ("batch_size", "num_threads", "on_error")
    },
    "num_workers": "the pipeline has threads instead, as in `@pipeline_def(num_threads=...)`",
    "device": 'the pipeline decides that, so decode with device="mixed" or use `.gpu()`',
    "pin_memory": "return `node.gpu()` from the pipeline, which then does the copying",
    "transform": "put the steps into the pipeline's function, as operators of `fn`",
    "collate_fn": "the pipeline makes the batches; see `ragged` and `fn.pad` for unequal shapes",
    "sampler": "the Loader shards by itself; see `shuffle` and `weights`",
}


class _Where(NamedTuple):
    epoch: int
    position: int
    batch_size: int
    rank: int
    world_size: int


class Indexable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: Any, /) -> Any: ...


def _batches_of(
    source: Any, framework: str | None, ragged: Collection[int | str], options: dict[str, Any]
) -> Batches[Any]:
    if isinstance(source, Pipeline):
        if options:
            name = next(iter(options))
            cure = f"; {_IN_THE_PIPELINE[name]}" if name in _IN_THE_PIPELINE else ""
            raise BadTypeError(f"a Loader of a pipeline has no argument `{name}`{cure}")
        return PipelineBatches(source, framework, ragged)
    if isinstance(source, str) or not (
        hasattr(source, "__len__") and hasattr(source, "__getitem__")
    ):
        raise BadTypeError(
            f"the Loader needs a Pipeline or a data set with indices, not {type(source).__name__}; "
            "call a `pipeline_def` function to get one"
        )
    if framework != "torch" or ragged:
        raise BadValueError("a data set's steps are PyTorch's; use `collate_fn` to get others")
    from .dataset_batches import DatasetBatches

    return DatasetBatches(source, **options)


def _count_or_zero(name: str, value: int | None) -> int:
    return 0 if value is None else positive_integer(name, value)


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
    pipeline : Pipeline or data set
        Not yet run, with readers that are not sharded. Its batch size is each rank's. A data set
        is anything with `__len__` and `__getitem__`.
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
    block_shuffle : bool, optional
        Shuffles blocks of neighbouring records, and then the samples in a window of blocks, so
        that each rank fetches only its share, in large pieces. By default, for remote and
        compressed shards, manifests, and large Parquet and Arrow files.
    shuffle_window : int, optional
        How many samples such a window has; by default those of 256 to 512 MB.
    steps_per_epoch : int, optional
        Gives epochs this length. Each goes on through the data where the last one ended.
    batch_size, transform, collate_fn, num_workers, device, on_error
        Only for a data set, and as in `headrace.DataLoader`.
    """

    def __init__(
        self,
        pipeline: Pipeline | Indexable,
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
        block_shuffle: bool | None = None,
        shuffle_window: int | None = None,
        steps_per_epoch: int | None = None,
        **for_data_sets: Any,
    ) -> None:
        self._given_place = rank, world_size
        self._last_place = find_place(rank, world_size)
        self._seed = natural_number("seed", seed, bits=64)
        check_framework(framework)
        self._batches = _batches_of(pipeline, framework, ragged, for_data_sets)
        data = self._batches.data

        if shuffle is False and (data.is_shuffled or weights is not None):
            raise BadValueError("shuffle=False contradicts `weights` or the reader's shuffling")
        shuffle = bool(shuffle or data.is_shuffled or weights is not None)
        self._order = _native.EpochOrder(
            data,
            shuffle,
            None if block_shuffle is None else bool(block_shuffle),
            _count_or_zero("shuffle_window", shuffle_window),
            _count_or_zero("steps_per_epoch", steps_per_epoch),
            b"" if weights is None else sample_weights(weights, data.size, self._batches.labels),
        )

        self.pipeline: Any = pipeline
        self.batch_size = self._batches.batch_size
        self.num_samples = data.size
        self._drops_last = bool(drop_last)
        self._is_training = shuffle if training is None else bool(training)
        self._batches.start(self._order, self._is_training)
        self._epoch = 0
        self._position = 0  # all ranks together have had the samples before this
        self._has_stepped = False  # since the position was chosen
        self._loop: Callable[[], _Loop | None] = _no_loop  # the one that may go on, held weakly
        self._lock = threading.RLock()

    def __len__(self) -> int:
        """This rank's steps in a whole epoch."""
        return len(self._sharding(self._where()))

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

    def skipped_samples(self) -> list[SkippedSample]:
        """What `on_error="skip"` has left out so far, each once."""
        return self._batches.skipped()

    @functools.cached_property
    def classes(self) -> list[str]:
        """As `Pipeline.classes` gives them. Without any, there is no such attribute."""
        try:
            return self._batches.classes()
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
        epoch = natural_number("epoch", epoch, bits=62)
        with self._lock:
            if step is not None:
                count = natural_number("step", step, bits=64)
                self._go_to(epoch, self._position_after(epoch, count))
            elif epoch != self._epoch or self._has_stepped:
                self._go_to(epoch, 0)

    def _position_after(self, epoch: int, count: int) -> int:
        # No rank takes more steps than the first.
        sharding = self._sharding(_Where(epoch, 0, self.batch_size, 0, self.world_size))
        if count > len(sharding):
            raise BadValueError(f"`step` is {count}, but an epoch has {len(sharding)} steps")
        return max((step.end for step in itertools.islice(sharding.steps(0), count)), default=0)

    def state_dict(self) -> dict[str, int]:
        """Where training is after the last step given; the same on all ranks at the same step."""
        with self._lock:
            return self._order.state(self._seed, _native.LoaderPlace(*self._where()))

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """The next loop goes on from there. Ranks, batch size and threads may have changed."""
        ours = (name for name in state if name in _STATE_FIELDS or str(name).startswith("split"))
        fields = {name: natural_number(name, state[name], bits=64) for name in ours}
        with self._lock:
            self._order.load_state(fields)
            self._batches.discard()
            self._seed = fields["seed"]
            self._go_to(fields["epoch"], fields["position"])

    def __iter__(self) -> Iterator[Any]:
        """After a loop that was left early, starts the next epoch, as a DataLoader reshuffles."""
        with self._lock:
            if self._has_stepped:
                self._go_to(self._epoch + 1, 0)
            loop = _Loop(self)
            self._loop = weakref.ref(loop)
            return loop

    def _go_to(self, epoch: int, position: int) -> None:
        self._epoch, self._position = epoch, position
        self._has_stepped = False
        if (loop := self._loop()) is not None and loop.sharding is not None:
            self._loop = _no_loop

    def _where(self) -> _Where:
        rank, world_size, _ = self._place()
        return _Where(self._epoch, self._position, self.batch_size, rank, world_size)

    def _sharding(self, where: _Where) -> EpochSharding:
        samples = self._order.samples(_native.LoaderPlace(*where))
        return EpochSharding(samples, *where[2:], self._drops_last, self._is_training)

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
        self._batches.begin_loop()
        where = self._where()
        self._order.begin(self._seed, _native.LoaderPlace(*where))
        return self._sharding(where)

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
                item = self._batches.step(sharding, step)
            except Error:
                self._position, self._has_stepped = step.end, True
                raise
            if item is not LEFT_OUT:
                return step, item
        self._epoch, self._position, self._has_stepped = self._epoch + 1, 0, False
        self._loop, loop.has_ended = _no_loop, True
        raise StopIteration
