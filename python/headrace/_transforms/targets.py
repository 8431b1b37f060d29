"""Boxes, masks and key points that follow their image.

torchvision itself draws the geometry and moves the targets, so they are exactly its own. In the
image's place it gets a `Recorder`, and the graph later does to the pixels what that has noted.
"""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .. import fn
from .._graph.node import DataNode
from . import color, conversions
from .geometry import require_constant_padding, resampling, warp
from .image import Image, UnsupportedError
from .items import value_at, with_values
from .options import fill_of, pair_of, sides_of
from .table import is_v2, name_of, steps_of, translate, translation_of

ROW = 6  # the numbers that describe a move

# The moves that each transform may make, in order.
_MOVES: dict[str, list[str]] = {
    "RandomHorizontalFlip": ["horizontal_flip"],
    "RandomVerticalFlip": ["vertical_flip"],
    "RandomResizedCrop": ["window", "resize"],
    "RandomCrop": ["window", "window"],
    **{name: ["window"] for name in ("CenterCrop", "Pad", "RandomZoomOut", "RandomIoUCrop")},
    **{
        name: ["resize"] for name in ("Resize", "RandomResize", "RandomShortestSize", "ScaleJitter")
    },
    **{name: ["affine"] for name in ("RandomAffine", "RandomRotation")},
    **{name: [] for name in ("ClampBoundingBoxes", "ConvertBoundingBoxFormat", "ClampKeyPoints")},
    **{name: [] for name in ("SanitizeBoundingBoxes", "SanitizeKeyPoints")},
}


def _holds(item: Any, names: Collection[str]) -> bool:
    """Whether it has a value of one of those classes of torchvision or Pillow."""
    if isinstance(item, str | bytes | int | float):
        return False
    if isinstance(item, list | tuple | Mapping):
        return any(
            _holds(each, names) for each in (item.values() if isinstance(item, Mapping) else item)
        )
    return any(
        kind.__name__ in names and kind.__module__.startswith(("torchvision.", "PIL."))
        for kind in type(item).mro()
    )


def has_targets(item: Any) -> bool:
    return _holds(item, ("BoundingBoxes", "Mask", "KeyPoints"))


def has_other_images(item: Any, key: Any) -> bool:
    return _holds(with_values(item, {key: 0}), ("Image", "Video"))


def _leaves_targets_alone(step: Any) -> bool:
    if name_of(step) in ("RandomApply", "RandomChoice", "RandomOrder"):
        return all(
            _leaves_targets_alone(each) for inner in step.transforms for each in steps_of(inner)
        )
    translation = translation_of(step)
    return (
        translation is conversions.erasing
        or getattr(translation, "__module__", "") == color.__name__
    )


def translate_with_targets(step: Any, image: Image, rows: Iterator[DataNode]) -> Image:
    name = name_of(step)
    if not is_v2(step) or not (
        name in _MOVES or name in conversions.CONVERSIONS or _leaves_targets_alone(step)
    ):
        raise UnsupportedError("Headrace has no translation of it for images with boxes or masks")
    if name not in _MOVES:
        return translate(step, image)
    for move in _MOVES[name]:
        row = next(rows)
        if move == "affine":
            image = warp(step, image, "affine", row)
        elif move == "resize":
            image = image.with_node(
                fn.resize(image.bytes(), size=row[:2], **resampling(step, image))
            )
        elif move == "window":
            require_constant_padding(step)
            fill = fill_of(getattr(step, "fill", 0), image)
            image = image.with_node(
                fn.pad_and_crop(image.bytes(), padding=row[:4], fill_values=fill)
            )
        else:
            axes: dict[str, Any] = {"horizontal": 0, move.removesuffix("_flip"): row[0]}
            image = image.with_node(fn.flip(image.pixels(), **axes))
    return image


def stand_in(height: int, width: int, moves: Sequence[tuple[str, Sequence[float]]] = ()) -> Any:
    """An image without pixels, which torchvision's functions only add their moves to."""
    image = (
        torch.zeros((), dtype=torch.uint8).expand(3, height, width).as_subclass(_recorder_class())
    )
    image.moves = list(moves)
    return image


def _size(image: Any) -> tuple[int, int]:
    return image.shape[-2], image.shape[-1]


def _pad(image: Any, padding: Any, **_: Any) -> Any:
    (height, width), (left, top, right, bottom) = _size(image), sides_of(padding)
    move = "window", [left, top, right, bottom]
    return stand_in(height + top + bottom, width + left + right, [*image.moves, move])


def _crop(image: Any, top: int, left: int, height: int, width: int) -> Any:
    rows, columns = _size(image)
    return _pad(image, [-left, -top, left + width - columns, top + height - rows])


def _center_crop(image: Any, output_size: Any) -> Any:
    spares = np.subtract(_size(image), size := pair_of(output_size))
    top, left = (int(spare / 2) if spare < 0 else round(spare / 2) for spare in spares)
    return _crop(image, top, left, *size)


def _resize(image: Any, size: Any, max_size: int | None = None, **_: Any) -> Any:
    from torchvision.transforms.v2 import functional

    boxes = torch.zeros(0, 4)
    _, size = functional.resize_bounding_boxes(boxes, _size(image), size=size, max_size=max_size)
    return stand_in(size[0], size[1], [*image.moves, ("resize", size)])


def _resized_crop(
    image: Any, top: int, left: int, height: int, width: int, size: Any, **_: Any
) -> Any:
    return _resize(_crop(image, top, left, height, width), size)


def _flip(move: str) -> Callable[[Any], Any]:
    return lambda image: stand_in(*_size(image), [*image.moves, (move, [1])])


def _affine(image: Any, angle: float, translate: Any, scale: float, shear: Any, **_: Any) -> Any:
    height, width = _size(image)
    values = [angle, translate[0] / width, translate[1] / height, scale, *shear]
    return stand_in(height, width, [*image.moves, ("affine", values)])


@functools.cache
def _recorder_class() -> Any:
    from torchvision import tv_tensors
    from torchvision.transforms.v2 import functional

    recorder = type("Recorder", (tv_tensors.Image,), {})
    kernels: dict[str, Callable[..., Any]] = {
        "pad": _pad,
        "crop": _crop,
        "center_crop": _center_crop,
        "resize": _resize,
        "resized_crop": _resized_crop,
        "horizontal_flip": _flip("horizontal_flip"),
        "vertical_flip": _flip("vertical_flip"),
        "affine": _affine,
        "rotate": lambda image, angle, **_: _affine(image, -angle, (0, 0), 1, (0, 0)),
    }
    for name, kernel in kernels.items():
        functional.register_kernel(name, recorder)(kernel)
    return recorder


def move_targets(
    steps: Sequence[Any], item: Any, key: Any, size: tuple[int, int], probe: Any
) -> tuple[Any, Any]:
    """Returns the item with its targets transformed, and a row for each move of its image."""
    rows = []
    for step in steps:
        name = name_of(step)
        if name in conversions.CONVERSIONS:  # `ToDtype` may convert masks too
            item = step(with_values(item, {key: probe}))
            probe = value_at(item, key)
        elif name in _MOVES:
            item = step(with_values(item, {key: stand_in(*size)}))
            made = value_at(item, key).moves
            for move in _MOVES[name]:
                still = {"resize": size, "affine": [0, 0, 0, 1]}.get(move, [])
                values = made.pop(0)[1] if made and made[0][0] == move else still
                rows.append([*values, *[0] * (ROW - len(values))])
            size = _size(value_at(item, key))
    return item, np.array(rows, np.float32).reshape(-1, ROW)
