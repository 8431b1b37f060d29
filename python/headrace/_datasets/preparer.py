"""A batch's part in Python: its items, the transforms that need Python, and collating."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from torch.utils.data import default_collate

from .. import _native
from .._transforms.failures import Failure
from .._transforms.forms import Allocate
from .._transforms.items import with_blanks
from .._transforms.program import Notes, Pending, Program, Rows
from .._transforms.table import name_of, snapshot, steps_of
from ..errors import BadTypeError, BadValueError
from .sources import source_of

Collate = Callable[[Any], Any]


class Job(NamedTuple):
    indices: Sequence[Any]
    keys: Any  # decide the native draws; a uint64 for each sample
    seeds_python: bool = False  # whether the first key seeds a worker's own generators


class Prepared(NamedTuple):
    job: Job
    places: list[int]  # of the items that are left
    failures: dict[int, Failure]
    pending: dict[Any, tuple[int, Pending]]  # by key in an item: a program's number, and its work
    notes: Notes
    collated: Any = None  # with zeros in place of what is pending
    items: Any = None  # instead, if they can be collated only later; perhaps pickled


def keys_of(seed: int, step: int, count: int) -> Any:
    first = _native.mix_seed(seed, step) >> 1
    return np.arange(first, first + count, dtype=np.uint64)


def _mixes_batches(step: Any) -> bool:
    if name_of(step) in ("RandomChoice", "RandomApply"):
        return all(map(_mixes_batches, step.transforms))
    return name_of(step) in ("MixUp", "CutMix", "timm.Mixup")


def _split_off_mixing(transform: Any) -> tuple[list[Any], list[Any]]:
    steps = list(steps_of(transform))
    mixing: list[Any] = []
    while steps and _mixes_batches(steps[-1]):
        mixing.insert(0, steps.pop())
    return steps, mixing


def _check_transform(transform: Any) -> None:
    views = transform if isinstance(transform, list | tuple) else [transform]
    if not views or not all(map(callable, views)):
        raise BadTypeError(
            "`transform` must be a callable, a list of them, or a dict of either, "
            f"not {transform!r:.80}"
        )


class Preparer:
    """It is made in the main process, and does its work in each worker."""

    def __init__(self, dataset: Any, transform: Any, collate: Collate, is_batched: bool) -> None:
        by_key = isinstance(transform, Mapping)
        given = dict(transform) if by_key else {} if transform is None else {None: transform}
        for each in given.values():
            _check_transform(each)
        self.source = source = source_of(dataset, None if None in given else list(given))
        self.collate, self.is_batched = collate, is_batched
        self.keeps_full = False  # whether good samples stand in for bad ones
        self.current_index: Any = None  # in a worker, where the main process can see it
        self.signature = source.signature(), source.runs_python, snapshot(transform), collate

        # The key None stands for the image, wherever items have it.
        chains: dict[Any, list[Any]] = {key: [each] for key, each in given.items()}
        self.mixing: list[Any] = []
        if None in chains:
            chains[None], self.mixing = _split_off_mixing(transform)
        if source.transforms:
            chains[None] = [*source.transforms, *chains.pop(None, ()), *chains.pop(0, ())]
        self.programs: list[Program] = []
        self._keys = list(chains)
        for key, chain in chains.items():
            if any(_mixes_batches(step) for each in chain for step in steps_of(each)):
                raise BadValueError("MixUp and CutMix must come last in a loader's one `transform`")
            decodes = source.gives_encoded if key is None and source.transforms else True
            is_its_image = key is None or key in source.image_keys
            steps = [*source.first_steps, *chain] if is_its_image else chain
            upright = source.upright and is_its_image
            self.programs.append(Program(steps, len(self.programs), decodes, upright))

    def may_run_python(self) -> bool:
        has_other_keys = self._keys != [None]
        return (
            self.source.runs_python or has_other_keys or not self.programs[0].is_native_from_files()
        )

    def begin(self, index: Any) -> None:
        if self.current_index is not None and isinstance(index, int | np.integer):
            self.current_index[0] = index

    def __call__(self, job: Job, allocate: Allocate) -> Prepared:
        rows, items, places = Rows({}, job.keys), None, range(len(job.indices))
        rows.begin = lambda place: self.begin(job.indices[place])
        if self.is_batched and places:
            rows.begin(0)
            with suppress(Exception):  # one at a time then, to learn which it was
                items = self.source.items(job.indices)
        if items is None:
            rows.items = rows.map(
                lambda place: self.source.one(job.indices[place], self.is_batched), places
            )
        elif self.programs:
            rows.items = dict(enumerate(items))
        else:  # `__getitems__` may give anything that `collate_fn` takes
            return Prepared(job, list(places), {}, {}, [], *self._collated(items))
        return self.prepare(job, rows, allocate)

    def prepare(self, job: Job, rows: Rows, allocate: Allocate) -> Prepared:
        pending, notes = {}, Notes()
        for number, (program, wanted) in enumerate(zip(self.programs, self._keys, strict=True)):
            rows.drop_none()
            if not rows.items:
                break
            key = self._find_key(wanted, next(iter(rows.items.values())))
            is_joint = self._has_targets(program, rows)
            if work := program.prepare(rows, key, allocate, notes, is_joint):
                pending[key] = number, work

        places = list(rows.items)
        if pending:
            items = with_blanks(rows.items.values(), list(pending))
            can_collate = bool(items) and self.collate is default_collate
        else:
            items = [rows.items[place] for place in self.final_places(places, len(job.indices))]
            can_collate = bool(items)
        rest = self._collated(items) if can_collate else (None, items)
        return Prepared(job, places, rows.failures, pending, notes, *rest)

    def _has_targets(self, program: Program, rows: Rows) -> bool:
        if self.source.has_targets:
            found = True
        else:
            found = not self.source.transforms and program.follows_targets(rows)
        if found and (len(self.programs) > 1 or program.has_views):
            raise BadValueError(
                "boxes and masks can follow only one transform, and there are several"
            )
        return found

    def final_places(self, good: list[int], count: int) -> list[int]:
        if not self.keeps_full or len(good) in (0, count):
            return good
        return [good[row % len(good)] for row in np.searchsorted(good, range(count))]

    def _collated(self, items: Any) -> tuple[Any, Any]:
        # After an error, the main process tries again, and raises when it is this batch's turn.
        with suppress(Exception):
            return self.collate(items), None
        return None, items

    def _find_key(self, wanted: Any, item: Any) -> Any:
        if isinstance(item, Mapping):
            key = wanted if wanted is not None else (*self.source.image_keys, "image")[0]
            if key not in item:
                advice = "" if wanted is not None else "; give a dict with a transform for each key"
                raise BadValueError(
                    f"`transform` is for {key!r}, but an item's keys are {list(item)}{advice}"
                )
            return key
        is_sequence = isinstance(item, tuple | list)
        if wanted is None:
            return 0 if is_sequence else None
        if not is_sequence or wanted not in range(len(item)):
            raise BadValueError(
                f"`transform` has the key {wanted!r}, which an item does not: {item!r:.80}"
            )
        return wanted
