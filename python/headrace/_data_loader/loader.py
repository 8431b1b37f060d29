"""The DataLoader class."""

import functools
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any, NamedTuple

import torch
from torch.utils import data

from .. import _native
from .._datasets.engine import Engine, Log, Options, resolve_device
from .._datasets.explain import explain
from .._datasets.preparer import Preparer
from ..errors import BadTypeError, BadValueError
from ..pipeline._pipeline import SkippedSample
from .accelerate import become_prepared
from .loop import Loop, Progress
from .position import STATE_VERSION, Position, Samplers

_WORKER_OPTIONS = (
    "num_workers",
    "timeout",
    "worker_init_fn",
    "multiprocessing_context",
    "prefetch_factor",
    "persistent_workers",
)


class _ConvertOne(NamedTuple):
    """Without batching, PyTorch gives `collate_fn` the item itself."""

    convert: Callable[[Any], Any]

    def __call__(self, items: list[Any]) -> Any:
        return self.convert(items[0])


class DataLoader(data.DataLoader):  # type: ignore[misc]
    """PyTorch's DataLoader, with decoding and transforms in native code, on the CPU or the GPU.

    It takes PyTorch's arguments with their meaning, and gives the same batches::

        dataset = torchvision.datasets.ImageFolder(root, transform)
        loader = headrace.DataLoader(dataset, 256, shuffle=True, num_workers=8, device="cuda")

    `num_workers` is also the number of native threads. `explain()` says what runs natively.

    Parameters
    ----------
    device : str or torch.device, optional
        Where the batches' tensors are. On a GPU, images are decoded and transformed there.
    transform : callable, list or dict, optional
        For a data set that gives paths, encoded bytes or images. It applies to the first value of
        an item, or to its "image". A dict has a transform for each key or place. A list of
        transforms gives a list of views, from one decoding.
    on_error : "raise" or "skip"
        With "skip", a sample that cannot be loaded is left out of its batch, with a warning.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Any] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: torch.Generator | None = None,
        *,
        device: Any = None,
        transform: Any = None,
        on_error: str = "raise",
        **kwargs: Any,
    ) -> None:
        if isinstance(dataset, data.IterDataPipe):
            raise BadTypeError(
                "Headrace does not shard DataPipes; use an IterableDataset, or PyTorch's DataLoader"
            )
        super().__init__(
            dataset,
            batch_size,
            shuffle,
            sampler,
            batch_sampler,
            num_workers,
            collate_fn,
            pin_memory,
            drop_last,
            timeout,
            worker_init_fn,
            multiprocessing_context,
            generator,
            **kwargs,
        )
        # Frameworks make a loader anew from the attributes that have its arguments' names.
        self.device = None if device is None else torch.device(device)
        self.transform, self.on_error = transform, on_error
        self._log, self._progress = Log(on_error), Progress()
        self._engine: Engine | None = None
        self._loop: Callable[[], Loop | None] | None = None  # the engine's, held weakly
        self._last_seed: int | None = None
        self._preparer()  # so that a bad `transform` is an error now

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": None, "_loop": None}

    def __iter__(self) -> Loop:
        # PyTorch draws no new seed for workers that it keeps.
        keeps_seed = self.persistent_workers and self._last_seed is not None
        seed = _native.mix_seed(self._last_seed or 0, 0) >> 1 if keeps_seed else None
        samplers = None if self._is_iterable else self._samplers()
        loop = Loop(
            self._idle_engine(), samplers, self.generator, seed, self._progress, self.__len__
        )
        self._loop, self._last_seed = weakref.ref(loop), loop.seed
        return loop

    def explain(self, file: IO[str] | None = None) -> None:
        """Prints what runs natively, what does not, and what to change. It loads one sample."""
        print(explain(Engine(self._preparer(), self._options(), self._log)), file=file)

    def skipped_samples(self) -> list[SkippedSample]:
        """What `on_error="skip"` has left out so far, each once."""
        return list(self._log.skipped.values())

    def state_dict(self) -> dict[str, Any]:
        """Where the latest loop is, after the last step that it gave."""
        position = self._progress.position
        if position is not None and not getattr(self, "in_order", True):
            raise BadValueError("a loader with `in_order=False` has no state within an epoch")
        return {
            "version": STATE_VERSION,
            "position": None if position is None else position._asdict(),
            "generators": self._samplers().generator_states(),
            "seed": self._last_seed,
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next loop gives the rest of that epoch or, if nothing was left, a new one."""
        try:
            if state["version"] > STATE_VERSION:
                raise BadValueError("this state is from a newer Headrace; upgrade to load it")
            position = state["position"] and Position.from_state(state["position"])
            generators, seed = state["generators"], state["seed"]
        except KeyError as error:
            raise BadValueError(f"this is not a DataLoader's state: it has no {error}") from None
        samplers = self._samplers()
        samplers.set_generator_states(generators)
        if position is not None:
            samplers.set_epochs(position.epochs)
        self._last_seed = seed
        self._progress.position, self._progress.is_loaded, self._progress.writer = (
            position,
            True,
            None,
        )

    @property
    def _is_accelerate_prepared(self) -> bool:
        make = functools.partial(DataLoader, transform=self.transform, on_error=self.on_error)
        return become_prepared(self, sys._getframe(1), make)

    @property
    def _is_iterable(self) -> bool:
        return isinstance(self.dataset, data.IterableDataset)

    def _samplers(self) -> Samplers:
        return Samplers(
            self.sampler if self.batch_sampler is None else self.batch_sampler, self.generator
        )

    def _preparer(self) -> Preparer:
        is_batched = self.batch_sampler is not None
        collate: Any = self.collate_fn if is_batched else _ConvertOne(self.collate_fn)
        return Preparer(self.dataset, self.transform, collate, is_batched)

    def _options(self) -> Options:
        workers = {name: getattr(self, name) for name in _WORKER_OPTIONS}
        if not getattr(self, "in_order", True):
            workers["in_order"] = False
        device = resolve_device(self.device)
        pins = (
            self.pin_memory
            and (device is None or device.type == "cpu")
            and torch.cuda.is_available()
        )
        batching = (self.batch_size or 1, self.drop_last) if self._is_iterable else None
        return Options(device, workers, batching, pins)

    def _idle_engine(self) -> Engine:
        """Users change a data set's transform between epochs, and may run two loops at once."""
        engine, preparer, options = self._engine, self._preparer(), self._options()
        loop = self._loop and self._loop()
        if loop is not None and self.persistent_workers:
            loop.has_ended = True  # PyTorch's new loop takes the workers of the old one too
        is_idle = loop is None or loop.has_ended
        if (
            engine is None
            or not is_idle
            or (engine.preparer.signature, engine.options) != (preparer.signature, options)
        ):
            engine = self._engine = Engine(preparer, options, self._log)
        elif not self.persistent_workers:
            engine.preparer.source = preparer.source
        return engine
