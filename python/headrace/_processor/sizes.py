"""The sizes to which Hugging Face's processors resize and crop.

Where transformers has a function that needs only numbers, it is called, so its rounding is kept.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from transformers.image_transforms import get_size_with_aspect_ratio
from transformers.image_utils import get_image_size_for_max_height_width

from .._base.checks import positive_integer
from ..errors import BadValueError

Size = tuple[int, int]  # a height and a width

_SMALLEST_UNCROPPED_CONVNEXT = 384


class Geometry(NamedTuple):
    resize: Size | Callable[[Size], Size] | None = None
    crops: tuple[Size, ...] = ()  # from the middle, one after another


def _values(processor: Any, setting: str, *keys: str) -> Any:
    """None unless it has all those keys."""
    given = getattr(processor, setting, None) or {}
    if not all(given.get(key) for key in keys):
        return None
    return tuple(positive_integer(f'{setting}["{key}"]', given.get(key)) for key in keys)


def _required(processor: Any, setting: str, *keys: str) -> Any:
    if values := _values(processor, setting, *keys):
        return values
    given = dict(getattr(processor, setting, None) or {})
    raise BadValueError(f"`{setting}` must have {' and '.join(keys)}, and is {given}")


def _with_shorter_side(side: int, size: Size) -> Size:
    return size[0] * side // min(size), size[1] * side // min(size)


def _last_crop(processor: Any) -> tuple[Size, ...]:
    crops = processor.do_center_crop
    return (_required(processor, "crop_size", "height", "width"),) if crops else ()


def _usual_resize(processor: Any) -> Size | Callable[[Size], Size]:
    if edges := _values(processor, "size", "shortest_edge", "longest_edge"):
        return lambda size: get_size_with_aspect_ratio(size, *edges)
    if edge := _values(processor, "size", "shortest_edge"):
        return functools.partial(_with_shorter_side, *edge)
    if limits := _values(processor, "size", "max_height", "max_width"):
        return lambda size: get_image_size_for_max_height_width(size, *limits)
    fixed: Size = _required(processor, "size", "height", "width")
    return fixed


def usual_geometry(processor: Any) -> Geometry:
    resize = _usual_resize(processor) if processor.do_resize else None
    return Geometry(resize, _last_crop(processor))


def convnext_geometry(processor: Any) -> Geometry:
    if not processor.do_resize:
        return usual_geometry(processor)
    (side,) = _required(processor, "size", "shortest_edge")
    if side >= _SMALLEST_UNCROPPED_CONVNEXT:
        return Geometry((side, side), _last_crop(processor))
    if not 0 < (processor.crop_pct or 0) <= side:
        raise BadValueError(f"`crop_pct` must be a share of the image, not {processor.crop_pct}")
    resize = functools.partial(_with_shorter_side, int(side / processor.crop_pct))
    return Geometry(resize, ((side, side), *_last_crop(processor)))


def qwen_geometry(processor: Any) -> Geometry:
    from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import smart_resize

    if processor.do_center_crop:
        raise BadValueError("`do_center_crop` is not supported for Qwen2-VL")
    if not processor.do_resize:
        return Geometry()
    limits = _required(processor, "size", "shortest_edge", "longest_edge")  # both are areas
    multiple = processor.patch_size * processor.merge_size
    return Geometry(lambda size: smart_resize(*size, multiple, *limits))


def padding_to(wanted: Size, size: Size) -> list[int]:
    """For a central crop. An odd pixel is cut from the far side, or added to the near one."""
    top, left = (size[0] - wanted[0]) // 2, (size[1] - wanted[1]) // 2
    return [-left, -top, left + wanted[1] - size[1], top + wanted[0] - size[0]]
