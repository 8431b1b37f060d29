"""Guesses what a tensor is from its shape, type and layout, and describes it in words."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..text import size

Array = NDArray[Any]

_MOST_BOXES = 300  # more are anchors, not objects
_MOST_CLASSES = 32
_FEWEST_PIXELS = 8  # on each side of a map without a layout
_SHORTEST_AUDIO = 256
_NUMBERS_SHOWN = 12
_CHARACTERS_SHOWN = 200


class Kind(Enum):
    IMAGE = auto()  # also masks, maps, videos and volumes
    SPECTROGRAM = auto()
    AUDIO = auto()
    BOXES = auto()
    OTHER = auto()


class Value(NamedTuple):
    array: Array
    layout: str
    source_info: str

    @property
    def kind(self) -> Kind:
        array, shape = self.array, self.array.shape
        is_table = array.ndim == 2 and "H" not in self.layout
        if is_table and shape[1] == 4 and array.dtype.kind == "f" and shape[0] <= _MOST_BOXES:
            return Kind.BOXES
        if array.size == 0:
            return Kind.OTHER
        if self.layout in ("ft", "tf"):
            return Kind.SPECTROGRAM
        if self.axes:
            return Kind.IMAGE
        is_track = array.ndim == 1 or (array.ndim == 2 and shape[1] <= 2)
        if is_track and shape[0] >= _SHORTEST_AUDIO and array.dtype in (np.float32, np.int16):
            return Kind.AUDIO
        return Kind.OTHER

    @property
    def axes(self) -> str:
        """An image's layout, as given or as its shape suggests; empty for anything else."""
        shape, layout = self.array.shape, self.layout
        if "H" in layout and "W" in layout and len(set(layout)) == len(layout):
            return layout
        guess = {2: "HW", 3: "DHW", 4: "CDHW"}.get(len(shape), "")
        if len(shape) in (3, 4) and shape[-1] <= 4:
            guess = "FHWC"[-len(shape) :]
        elif len(shape) == 3 and shape[0] in (1, 3):
            guess = "CHW"
        if guess and min(shape[guess.index("H")], shape[guess.index("W")]) >= _FEWEST_PIXELS:
            return guess
        return ""

    @property
    def is_mask(self) -> bool:
        """Whether it is one channel of a few whole numbers."""
        axes = self.axes
        if not axes or self.array.dtype.kind == "f":
            return False
        if "C" in axes and self.array.shape[axes.index("C")] != 1:
            return False
        return len(np.unique(self.array)) <= _MOST_CLASSES

    def form(self) -> str:
        shape = " \N{MULTIPLICATION SIGN} ".join(map(str, self.array.shape)) or "scalar"
        return " ".join(filter(None, (shape, self.layout, self.array.dtype.name)))

    def value_range(self) -> str:
        """Empty where all numbers are shown anyway, or are only bytes."""
        array = self.array
        if array.size == 0 or (
            self.kind is Kind.OTHER and (array.size <= _NUMBERS_SHOWN or self._is_bytes)
        ):
            return ""
        finite = array[np.isfinite(array)] if array.dtype.kind == "f" else array
        words = [f"{_number(finite.min())} to {_number(finite.max())}"] if finite.size else []
        if finite.size < array.size:
            words.append(f"{array.size - finite.size:,} not finite")
        return ", ".join(words)

    def in_words(self) -> str:
        """Its text if it is text, or else its first numbers."""
        if self.array.size == 0:
            return "empty"
        if self._is_bytes:
            text = self.array[: 4 * _CHARACTERS_SHOWN].tobytes().decode(errors="replace")
            text = text.rstrip("\0\n")[:_CHARACTERS_SHOWN]
            if len(text) > 3 and "\N{REPLACEMENT CHARACTER}" not in text and _is_prose(text):
                more = "\N{HORIZONTAL ELLIPSIS}" if len(text) == _CHARACTERS_SHOWN else ""
                return f"\N{LEFT DOUBLE QUOTATION MARK}{text}{more}\N{RIGHT DOUBLE QUOTATION MARK}"
            if self.array.size > _NUMBERS_SHOWN:
                return f"{size(self.array.size)} of data"
        numbers = ", ".join(map(_number, self.array.flat[:_NUMBERS_SHOWN]))
        return numbers + (", \N{HORIZONTAL ELLIPSIS}" if self.array.size > _NUMBERS_SHOWN else "")

    @property
    def _is_bytes(self) -> bool:
        return self.array.ndim == 1 and self.array.dtype == np.uint8


def _is_prose(text: str) -> bool:
    return "".join(text.split()).isprintable()


def _number(value: Any) -> str:
    item = value.item()
    if not isinstance(item, float):
        return str(item)
    return f"{item:.0f}" if 1e3 <= abs(item) < 1e7 else f"{item:.3g}"
