"""The DataLoader class."""

import copy
import functools
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any, NamedTuple

import torch
from torch.utils import data

from .._datasets.engine import Engine, Options, engine_for
from .._datasets.explain import explain
from .._datasets.log import Log
from .._datasets.preparer import Preparer
from .._datasets.workers import worker_options
from .._transforms.devices import resolve_device
from ..errors import BadTypeError
from ..pipeline._pipeline import Pipeline, SkippedSample
from .accelerate import become_prepared
from .loop import Loop
from .progress import Progress
from .samplers import Samplers

_starting = threading.RLock()  # not each loader's own, since loaders are copied and pickled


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
        if isinstance(dataset, Pipeline) or hasattr(dataset, "_is_pipeline_def"):
            raise BadTypeError(
                "a DataLoader takes a PyTorch data set; for a pipeline, use `headrace.Loader`"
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
        self._preparer()  # so that a bad `transform` is an error now

    def __getstate__(self) -> dict[str, Any]:
        own = {"_log": copy.deepcopy(self._log), "_progress": copy.copy(self._progress)}
        return {**vars(self), **own, "_engine": None, "_loop": None}

    def __iter__(self) -> Loop:
        with _starting:
            loop = Loop(self, self._idle_engine(), self._progress)
            self._loop = weakref.ref(loop)
        return loop

    def explain(self, file: IO[str] | None = None) -> None:
        """Prints what runs natively, what does not, and what to change. It loads one sample."""
        print(explain(Engine(self._preparer(), self._options(), self._log)), file=file)

    def skipped_samples(self) -> list[SkippedSample]:
        """What `on_error="skip"` has left out so far, each once."""
        return list(self._log.skipped.values())

    def state_dict(self) -> dict[str, Any]:
        """Where the latest loop is, after the last step that it gave."""
        return self._progress.save(Samplers(self))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """The next loop gives the rest of that epoch or, if nothing was left, a new one."""
        self._progress.load(state, Samplers(self))

    @property
    def _is_accelerate_prepared(self) -> bool:
        make = functools.partial(DataLoader, transform=self.transform, on_error=self.on_error)
        state = self.state_dict() if self._progress.is_loaded else None
        return become_prepared(self, sys._getframe(1), make, state)

    def _preparer(self) -> Preparer:
        is_batched = self.batch_sampler is not None
        collate: Any = self.collate_fn if is_batched else _ConvertOne(self.collate_fn)
        return Preparer(self.dataset, self.transform, collate, is_batched)

    def _options(self) -> Options:
        device, is_iterable = (
            resolve_device(self.device),
            isinstance(self.dataset, data.IterableDataset),
        )
        is_on_cpu = device is None or device.type == "cpu"
        pins = self.pin_memory and is_on_cpu and torch.cuda.is_available()
        batching = (self.batch_size or 1, self.drop_last) if is_iterable else None
        return Options(device, worker_options(self), batching, pins)

    def _idle_engine(self) -> Engine:
        """Two loops may run at once."""
        loop = self._loop and self._loop()
        if loop is not None and self.persistent_workers:
            loop.has_ended = True  # PyTorch's new loop takes the workers of the old one too
        idle = self._engine if loop is None or loop.has_ended else None
        self._engine = engine_for(self._preparer(), self._options(), self._log, idle)
        return self._engine
