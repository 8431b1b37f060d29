"""HTML for one tensor. Sizes are set in place, so that it needs no style sheet in a notebook."""

import base64
import html
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..text import plain
from . import pixels
from .values import Array, Kind, Value

_WAVE_COLUMNS = 240
_OVERLAY = "position:absolute;inset:0;width:100%;height:100%;overflow:hidden"


class Boxes(NamedTuple):
    corners: Array  # left, top, right and bottom; in pixels or, if none is above 2, in shares
    labels: Sequence[int] = ()

    @staticmethod
    def of(value: Value, has_corners: bool | None, labels: Sequence[int] = ()) -> "Boxes":
        """Where it is not known whether they have corners or sizes, takes what is plausible."""
        numbers = np.clip(np.nan_to_num(value.array.astype(np.float64)), -1e9, 1e9)
        if has_corners is None:
            has_corners = bool((numbers[:, 2:] >= numbers[:, :2]).all())
        if not has_corners:
            numbers[:, 2:] += numbers[:, :2]
        return Boxes(numbers, labels)

    @property
    def is_relative(self) -> bool:
        return bool(self.corners.max(initial=0) <= 2)


def text(words: str) -> str:
    return html.escape(plain(words))


def drawing(value: Value, side: int, boxes: Boxes | None = None, mask: Value | None = None) -> str:
    """Empty for a value that has no image. `boxes` and `mask` go on top of an image."""
    kind = value.kind
    if kind is Kind.SPECTROGRAM:
        return _framed(_image(pixels.spectrogram(value, side)), side, 1.8)
    if kind is Kind.AUDIO:
        return _framed(_wave(value.array), side, 3)
    if kind is Kind.BOXES and len(value.array):
        boxes = boxes or Boxes.of(value, None)
        width, height = (1, 1) if boxes.is_relative else [boxes.corners.max() * 1.05] * 2
        return _framed(_outlines(boxes, height, width), side // 2, 1, "background:#8882")
    if kind is not Kind.IMAGE:
        return ""
    colors = pixels.image(value, side)
    if mask is not None:
        colors = pixels.with_mask(colors, mask, side)
    height, width = pixels.extent(value)
    outlines = "" if boxes is None else _outlines(boxes, height, width, with_labels=True)
    return _framed(
        _image(colors, is_coarse=max(height, width) < side / 2) + outlines, side, width / height
    )


def caption(value: Value) -> str:
    return "<br>".join(map(text, filter(None, (value.form(), value.value_range()))))


def _framed(content: str, side: int, aspect: float, style: str = "") -> str:
    aspect = min(max(aspect, 1 / 16), 16)
    return (
        f'<div class="frame" style="position:relative;max-width:100%;aspect-ratio:{aspect:.4f};'
        f'width:{side * min(aspect, 1):.0f}px;{style}">{content}</div>'
    )


def _image(colors: Array, is_coarse: bool = False) -> str:
    data = base64.b64encode(pixels.as_png(colors)).decode()
    style = _OVERLAY + (";image-rendering:pixelated;margin:0" if is_coarse else ";margin:0")
    return f'<img alt="" style="{style}" src="data:image/png;base64,{data}">'


def _outlines(boxes: Boxes, height: float, width: float, with_labels: bool = False) -> str:
    shares = boxes.corners if boxes.is_relative else boxes.corners / [width, height, width, height]
    shapes = []
    for i, (left, top, right, bottom) in enumerate(shares * 100):
        label = boxes.labels[i] if boxes.labels else None
        red, green, blue = pixels.PALETTE[(i if label is None else label - 1) % len(pixels.PALETTE)]
        color = f"#{red:02x}{green:02x}{blue:02x}"
        corner = f'x="{left:.2f}%" y="{top:.2f}%"'
        shapes.append(
            f'<rect {corner} width="{max(right - left, 0):.2f}%" '
            f'height="{max(bottom - top, 0):.2f}%" fill="none" stroke="{color}" stroke-width="2"/>'
        )
        if with_labels and label is not None:
            shapes.append(
                f'<text {corner} dx="4" dy="13" font-size="11" font-weight="bold" fill="{color}" '
                f'stroke="#000" stroke-width="3" paint-order="stroke">{label}</text>'
            )
    return f'<svg style="{_OVERLAY}">{"".join(shapes)}</svg>'


def _wave(audio: Array) -> str:
    """The first channel's envelope, scaled to its peak."""
    track = np.nan_to_num(
        audio.reshape(len(audio), -1)[:, 0].astype(np.float64), posinf=0, neginf=0
    )
    track *= -48 / (np.abs(track).max() or 1)
    starts = np.arange(_WAVE_COLUMNS) * len(track) // _WAVE_COLUMNS
    tops, bottoms = np.minimum.reduceat(track, starts), np.maximum.reduceat(track, starts)
    outline = [*enumerate(tops - 0.5), *reversed([*enumerate(bottoms + 0.5)])]
    points = " ".join(f"{x},{y:.1f}" for x, y in outline)
    return (
        f'<svg style="{_OVERLAY}" viewBox="0 -50 {_WAVE_COLUMNS - 1} 100" '
        f'preserveAspectRatio="none"><polygon points="{points}" fill="#4896ff"/></svg>'
    )
