"""A chain of transforms, run natively wherever it can be and in Python in between."""

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _native
from .._base.text import plain
from ..errors import BadValueError, Error, MissingFileError, ReadError
from . import forms, targets
from .conversions import CONVERSIONS
from .failures import Failure
from .forms import PILLOW, Allocate, Form, Packed
from .image import to_pillow
from .items import value_at, with_values
from .segment import Resources, Segment, Views
from .table import is_v2, label_of, name_of, steps_of, translation_of


def _refuse_none(_: Any) -> NoReturn:
    raise BadValueError('it has None for an image; `on_error="skip"` leaves such samples out')


class Rows:
    """A batch's items by their place in it. One that fails moves to `failures`."""

    def __init__(self, items: dict[int, Any], keys: Any) -> None:
        self.items, self.keys = items, keys
        self.failures: dict[int, Failure] = {}
        self.begin: Callable[[int], None] = lambda place: None  # is told before Python works on one

    def drop_none(self) -> None:
        self.map(_refuse_none, [place for place, item in self.items.items() if item is None])

    def map(self, function: Callable[[int], Any], places: Iterable[int]) -> dict[int, Any]:
        results = {}
        for place in list(places):
            self.begin(place)
            try:
                results[place] = function(place)
            except Exception as error:
                self.failures[place] = Failure.of(error)
                self.items.pop(place, None)
        return results


class Pending(NamedTuple):
    """What is left to do, from step `start` on. All of it is native."""

    start: int
    places: list[int]
    packed: Packed
    moves: Any = None  # for images with targets


# For each step that ran, its name and why it ran in Python, if it did.
Notes = list[tuple[str, str]]


class Program:
    def __init__(
        self, transforms: Iterable[Any], seed: int, decodes: bool, upright: bool = False
    ) -> None:
        """With `decodes`, the values may be paths or files, and arrays stand for Pillow images."""
        chains = (Views(each) if isinstance(each, list | tuple) else each for each in transforms)
        self.steps = [step for transform in chains for step in steps_of(transform)]
        self.has_views = any(isinstance(step, Views) for step in self.steps)
        self._seed, self._decodes, self._upright = seed, decodes, upright
        # By process, since a forked one must neither use nor destroy its parent's.
        self._segments: dict[tuple[Any, ...], Segment] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_segments": {}}

    def segment(
        self, user: Any, start: int, form: Form, has_targets: bool, resources: Resources
    ) -> Segment:
        """Each `user` has its own, since it submits batches and takes them later."""
        key = os.getpid(), user, start, form, has_targets, resources
        if key not in self._segments:
            seed = _native.mix_seed(self._seed, start) >> 1
            made = Segment(self.steps[start:], form, seed, resources, has_targets)
            if resources.gpu_id is not None and not made.gives_tensors:
                made = Segment(
                    self.steps[start:], form, seed, resources._replace(gpu_id=None), has_targets
                )
            self._segments[key] = made
        return self._segments[key]

    def discard(self) -> None:
        for key, segment in self._segments.items():
            if key[0] == os.getpid():
                segment.discard()

    def prepare(
        self, rows: Rows, key: Any, allocate: Allocate, notes: Notes, is_joint: bool
    ) -> Pending | None:
        """Runs up to the last step that needs Python. If that is all, the items get the results.

        With `is_joint`, the steps get whole items, whose targets follow the image at `key`.
        """
        values, form = self._first_values(rows, key)
        if is_joint:
            return self._prepare_jointly(rows, key, values, form, allocate, notes)
        start = 0
        while values and (start < len(self.steps) or (form and form.is_encoded)):
            obstacle = "it does not get a byte image with one or three channels"
            if form is not None:
                segment = self.segment("prepare", start, form, False, Resources())
                notes += [
                    (label_of(step), "") for step in self.steps[start : start + segment.count]
                ]
                if not segment.obstacle:
                    return Pending(
                        start, list(values), Packed.of(list(values.values()), form, allocate)
                    )
                if segment.count:
                    values = self._run_now(segment, start, rows, values, form)
                elif form.is_encoded:  # the step may look at what only Pillow keeps, such as EXIF
                    values = _apply(self._as_image, rows, values)
                start, obstacle = start + segment.count, segment.obstacle
            notes.append((label_of(self.steps[start]), obstacle))
            values = _apply(self.steps[start], rows, values)
            start, form = start + 1, forms.image_form(list(values.values()))
        for place, value in values.items():
            rows.items[place] = with_values(rows.items[place], {key: value})
        return None

    def is_native_from_files(self) -> bool:
        return not self.segment("prepare", 0, Form("path"), False, Resources()).obstacle

    def trial_notes(self) -> Notes:
        """Of a run on a blank image."""
        blank, notes = to_pillow(np.zeros((512, 512, 3), np.uint8)), Notes()
        rows = Rows({0: blank}, np.zeros(1, np.uint64))
        self.prepare(rows, None, forms.allocate_here, notes, is_joint=False)
        return notes

    def follows_targets(self, rows: Rows) -> bool:
        views = (view for step in self.steps if isinstance(step, Views) for view in step)
        is_aware = any(map(is_v2, [*self.steps, *views]))
        return is_aware and any(map(targets.has_targets, rows.items.values()))

    def _first_values(self, rows: Rows, key: Any) -> tuple[dict[int, Any], Form | None]:
        try:
            values = {place: value_at(item, key) for place, item in rows.items.items()}
        except Exception:  # one at a time then, to learn which it was
            values = rows.map(lambda place: value_at(rows.items[place], key), rows.items)
        for place in [place for place, value in values.items() if value is None]:
            rows.map(_refuse_none, [place])
            del values[place]
        if self._decodes:
            if form := forms.encoded_form(list(values.values()), self._upright):
                return values, form
            values = _apply(self._as_image, rows, values)
        return values, forms.image_form(list(values.values()))

    def _as_image(self, value: Any) -> Any:
        if forms.encoding_of(value):
            return forms.decode_in_python(value, self._upright)
        first = self.steps[0] if self.steps else None
        needs_pillow = isinstance(first, Views) or (
            translation_of(first) and name_of(first) not in CONVERSIONS
        )
        if needs_pillow and isinstance(value, np.ndarray) and value.dtype == np.uint8:
            return to_pillow(value)
        return value

    def _run_now(
        self, segment: Segment, start: int, rows: Rows, values: dict[int, Any], form: Form
    ) -> dict[int, Any]:
        places = list(values)
        segment.discard()  # what an interrupted call has left
        segment.submit(forms.to_batch(list(values.values()), form), rows.keys[places])
        result = segment.take()
        causes = {places[row]: cause for row, cause in result.failures.items()}
        done = dict(
            zip((p for p in places if p not in causes), segment.samples(result), strict=True)
        )

        def retry(place: int) -> Any:
            return self.retry(
                start, form, values[place], causes[place], rows.keys[[place]], None, Resources()
            )

        return dict(sorted((done | rows.map(retry, causes)).items()))

    def retry(
        self,
        start: int,
        form: Form,
        value: Any,
        cause: str,
        keys: Any,
        moves: Any,
        resources: Resources,
    ) -> Any:
        """For a sample that failed natively. Pillow reads more formats, such as TGA."""
        if form.kind == "path" and os.fspath(value) not in cause:
            cause = f'"{plain(os.fsdecode(value))}": {cause}'
        if not form.is_encoded:
            raise Error(cause)
        try:
            image = forms.decode_in_python(value, form.upright)
        except FileNotFoundError:
            raise MissingFileError(cause) from None
        except Exception as error:
            if not Failure.of(error).can_be_skipped:
                raise
            raise ReadError(cause) from None
        segment = self.segment(
            "retry", start, PILLOW, moves is not None, resources._replace(threads=1)
        )
        segment.discard()
        segment.submit(forms.to_batch([image], PILLOW), keys, moves)
        result = segment.take()
        if result.failures:
            raise Error(cause if result.failures[0] in cause else result.failures[0])
        return segment.samples(result)[0]

    def _prepare_jointly(
        self,
        rows: Rows,
        key: Any,
        values: dict[int, Any],
        form: Form | None,
        allocate: Allocate,
        notes: Notes,
    ) -> Pending | None:
        segment = form and self.segment("prepare", 0, form, True, Resources())
        if any(targets.has_other_images(item, key) for item in rows.items.values()):
            self._all_in_python(rows, key, values, notes, 0, "an item has several images")
            return None
        if form is None or segment is None:
            self._all_in_python(rows, key, values, notes, 0, "it does not get a byte image")
            return None
        if segment.obstacle:
            self._all_in_python(rows, key, values, notes, segment.count, segment.obstacle)
            return None

        def move(place: int) -> Any:
            size = forms.size_of(values[place], form)
            rows.items[place], moves = targets.move_targets(
                self.steps, rows.items[place], key, size, form.probe()
            )
            return moves

        notes += [(label_of(step), "") for step in self.steps]
        moves = rows.map(move, values)
        if not moves:
            return None
        packed = Packed.of([values[place] for place in moves], form, allocate)
        return Pending(0, list(moves), packed, np.stack(list(moves.values())))

    def _all_in_python(
        self, rows: Rows, key: Any, values: dict[int, Any], notes: Notes, blamed: int, obstacle: str
    ) -> None:
        notes.append((label_of(self.steps[blamed]) if self.steps else "decoding", obstacle))
        others = self.steps[:blamed] + self.steps[blamed + 1 :]
        notes += [(label_of(step), "with targets, all steps are native or none") for step in others]
        values = _apply(self._as_image, rows, values) if self._decodes else values
        items = {
            place: with_values(rows.items[place], {key: value}) for place, value in values.items()
        }
        for step in self.steps:
            items = _apply(step, rows, items)
        rows.items |= items


def _apply(function: Callable[[Any], Any], rows: Rows, values: dict[int, Any]) -> dict[int, Any]:
    return rows.map(lambda place: function(values[place]), values)
