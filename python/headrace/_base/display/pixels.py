"""Turns tensors into small RGB images, and those into PNG files."""

import struct
import zlib

import numpy as np

from .values import Array, Value

_MOST_FRAMES = 4

# Distinct colours for classes, and a dark to bright scale for amounts.
PALETTE = np.array(
    [
        (255, 92, 92), (64, 200, 120), (72, 150, 255), (255, 196, 48), (200, 110, 255),
        (40, 212, 220), (255, 140, 56), (255, 120, 190), (176, 220, 64), (150, 150, 255),
        (200, 160, 120),
    ],
    np.uint8,
)  # fmt: skip
_SCALE = np.array([(6, 6, 24), (72, 20, 112), (176, 52, 116), (248, 132, 72), (252, 248, 184)])
_BACKGROUND = (24, 26, 32)


def image(value: Value, side: int) -> Array:
    """At most `side` pixels each way."""
    planes = _planes(value)
    if value.is_mask:
        return _class_colors(_shrunk(planes, side, smooth=False)[..., 0])
    low, high = _display_range(value.array)
    levels = (_shrunk(_finite(planes, low, high), side) - low) / (high - low)
    if levels.shape[2] >= 3:
        return _bytes(levels[..., :3] * 255)
    if value.axes != "HW" or value.layout:
        return _bytes(levels[..., [0, 0, 0]] * 255)
    return _heat(levels[..., 0])


def with_mask(pixels: Array, mask: Value, side: int) -> Array:
    """Tints an image with a mask of its size."""
    classes = _shrunk(_planes(mask), side, smooth=False)
    return np.where(classes != 0, pixels // 2 + _class_colors(classes[..., 0]) // 2, pixels)


def extent(value: Value) -> tuple[int, int]:
    """An image's height and width, with its frames side by side."""
    height, width = _planes(value).shape[:2]
    return height, width


def spectrogram(value: Value, side: int) -> Array:
    """Time runs to the right and frequency upwards."""
    amounts = _finite(value.array if value.layout == "ft" else value.array.T, *_span(value.array))
    if amounts.min() >= 0 and amounts.max() > 0:  # power, which only a logarithm makes visible
        amounts = np.log10(np.maximum(amounts / amounts.max(), 1e-8))
    low, high = _span(amounts)
    small = _resized(amounts[::-1, :, None], min(len(amounts), side), min(amounts.shape[1], side))
    return _heat((small[..., 0] - low) / (high - low))


def as_png(pixels: Array) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    height, width, _ = pixels.shape
    differences = np.diff(pixels.reshape(height, -1), axis=0, prepend=np.uint8(0))
    rows = np.insert(differences, 0, 2, axis=1)  # each after the number of the filter "Up"
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(rows.tobytes(), 3))
        + chunk(b"IEND", b"")
    )


def _planes(value: Value) -> Array:
    """As HWC: the middle slice of a volume, and some frames of a video in a grid."""
    array, axes = value.array, value.axes
    for axis in [letter for letter in axes if letter not in "FHWC"]:
        position = axes.index(axis)
        array, axes = array.take(array.shape[position] // 2, position), axes.replace(axis, "")
    for axis in "FC":
        if axis not in axes:
            array, axes = array[..., None], axes + axis
    frames = array.transpose([axes.index(axis) for axis in "FHWC"])[..., :3]
    if len(frames) < _MOST_FRAMES:
        return np.concatenate(list(frames), axis=1)
    a, b, c, d = frames[np.linspace(0, len(frames) - 1, _MOST_FRAMES).round().astype(int)]
    return np.concatenate([np.concatenate([a, b], axis=1), np.concatenate([c, d], axis=1)])


def _span(array: Array) -> tuple[float, float]:
    finite = array[np.isfinite(array)]
    # Limited, so that the difference fits a float32.
    low, high = (min(max(float(end), -1e37), 1e37) for end in _ends(finite))
    return (low, high) if high - low > 1e-30 else (low, low + max(abs(low), 1))


def _ends(array: Array) -> tuple[float, float]:
    return (array.min(), array.max()) if array.size else (0, 1)


def _display_range(array: Array) -> tuple[float, float]:
    """The usual ranges keep their brightness; others, such as normalised data, are stretched."""
    if array.dtype == np.uint8:
        return 0, 255
    low, high = _ends(array[np.isfinite(array)])
    if low >= 0 and high <= 1:
        return 0, 1
    return (0, 255) if low >= 0 and 32 < high <= 255 else _span(array)


def _finite(array: Array, low: float, high: float) -> Array:
    wide = array if array.dtype == np.float64 else array.astype(np.float32)
    return np.nan_to_num(np.clip(wide, low, high), nan=low)


def _shrunk(planes: Array, side: int, smooth: bool = True) -> Array:
    scale = min(1, side / max(planes.shape[:2]))
    height, width = (max(1, round(length * scale)) for length in planes.shape[:2])
    return _resized(planes, height, width, smooth)


def _resized(planes: Array, height: int, width: int, smooth: bool = True) -> Array:
    for axis, wanted in enumerate((height, width)):
        edges = np.arange(wanted + 1) * planes.shape[axis] // wanted
        if smooth:
            counts = np.diff(edges).reshape(-1, *[1] * (2 - axis))
            planes = np.add.reduceat(planes, edges[:-1], axis, np.float64) / counts
        else:
            planes = planes.take((edges[:-1] + edges[1:]) // 2, axis)
    return planes


def _bytes(levels: Array) -> Array:
    return np.clip(np.rint(levels), 0, 255).astype(np.uint8)


def _heat(levels: Array) -> Array:
    stops = np.linspace(0, 1, len(_SCALE))
    return _bytes(np.stack([np.interp(levels, stops, channel) for channel in _SCALE.T], axis=-1))


def _class_colors(classes: Array) -> Array:
    colors: Array = PALETTE[(classes.astype(np.int64) - 1) % len(PALETTE)]
    colors[classes == 0] = _BACKGROUND
    return colors
