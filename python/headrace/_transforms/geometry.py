"""Transforms that move pixels."""

from typing import Any

import PIL
import torch

from .. import fn
from .._graph.node import DataNode
from .conversions import convert_by
from .image import Image, UnsupportedError
from .options import (
    CUBIC,
    LANCZOS,
    LINEAR,
    NEAREST,
    below,
    between,
    coin,
    fill_of,
    filter_of,
    pair_of,
    sides_of,
    warp_filter,
)
from .table import is_v2, translates

_BORDERS = {"edge": "replicate", "symmetric": "reflect", "reflect": "reflect_101"}


def like_pillow(interp_type: Any, is_tensor: bool = False) -> dict[str, Any]:
    """Arguments for a resize like the installed Pillow's. PyTorch follows the older versions."""
    version = 12 if is_tensor else int(PIL.__version__.partition(".")[0])
    return {"interp_type": interp_type, "match_pillow": True, "pillow_version": version}


def resampling(step: Any, image: Image) -> dict[str, Any]:
    """On a tensor, torchvision follows Pillow only with its smooth filters and antialiasing."""
    if not image.is_tensor:
        allowed = [NEAREST, LINEAR, CUBIC, LANCZOS]
    elif getattr(step, "antialias", True):
        allowed = [LINEAR, CUBIC]
    else:
        raise UnsupportedError("it resizes a tensor without antialiasing; set `antialias=True`")
    return like_pillow(filter_of(step.interpolation, allowed), is_tensor=image.is_tensor)


def _resize_to(size: Any, step: Any, image: Image) -> Image:
    most = getattr(step, "max_size", None)
    sides = [size] if isinstance(size, int) else size
    target: dict[str, Any]
    if sides is None:
        target = {"resize_longer": most}
    elif len(sides) == 2 and most is None:
        target = {"size": list(sides)}
    elif len(sides) == 1 and (most is None or most > sides[0]):
        target = {"resize_shorter": sides[0], "max_size": most}
    else:
        raise UnsupportedError("its `max_size` contradicts its `size`")
    return image.with_node(fn.resize(image.bytes(), **target, **resampling(step, image)))


@translates("Resize")
def resize(step: Any, image: Image) -> Image:
    return _resize_to(step.size, step, image)


@translates("RandomResize")
def random_resize(step: Any, image: Image) -> Image:
    side = below(step.max_size - step.min_size) + step.min_size
    return image.with_node(fn.resize(image.bytes(), resize_shorter=side, **resampling(step, image)))


@translates("RandomResizedCrop", "timm.RandomResizedCropAndInterpolation")
def random_resized_crop(step: Any, image: Image) -> Image:
    node = fn.random_resized_crop(
        image.bytes(),
        size=pair_of(step.size),
        random_area=sorted(step.scale),
        random_aspect_ratio=sorted(step.ratio),
        match_torchvision=True,
        **resampling(step, image),
    )
    return image.with_node(node)


def _center_crop_to(size: Any, image: Image, fill: Any = 0) -> Image:
    options: dict[str, Any] = {"size": pair_of(size), "fill_values": fill_of(fill, image)}
    return image.with_node(fn.pad_and_crop(image.bytes(), pad_if_needed=True, **options))


@translates("CenterCrop")
def center_crop(step: Any, image: Image) -> Image:
    return _center_crop_to(step.size, image)


def require_constant_padding(step: Any) -> None:
    if getattr(step, "padding_mode", "constant") != "constant":
        raise UnsupportedError(f'it pads by need in mode "{step.padding_mode}"; use "constant"')


@translates("timm.CenterCropOrPad")
def center_crop_or_pad(step: Any, image: Image) -> Image:
    require_constant_padding(step)
    return _center_crop_to(step.size, image, step.fill)


@translates("timm.RandomCropOrPad")
def random_crop_or_pad(step: Any, image: Image) -> Image:
    require_constant_padding(step)
    options: dict[str, Any] = {"size": pair_of(step.size), "fill_values": fill_of(step.fill, image)}
    return image.with_node(
        fn.pad_and_crop(image.bytes(), random=True, pad_if_needed=True, **options)
    )


@translates("timm.TrimBorder")
def trim_border(step: Any, image: Image) -> Image:
    return image.with_node(fn.pad_and_crop(image.pixels(), padding=[-step.border_size] * 4))


@translates("Pad")
def pad(step: Any, image: Image) -> Image:
    padding = sides_of(step.padding)
    if step.padding_mode == "constant":
        fill = fill_of(step.fill, image)
        return image.with_node(fn.pad_and_crop(image.bytes(), padding=padding, fill_values=fill))
    return image.with_node(_pad_with_pixels(step, image, padding))


def _pad_with_pixels(step: Any, image: Image, padding: list[int]) -> DataNode:
    if min(padding) < 0:
        raise UnsupportedError("it crops and pads with pixels at once; use two transforms")
    return fn.pad_border(image.pixels(), padding=padding, border_mode=_BORDERS[step.padding_mode])


@translates("RandomCrop")
def random_crop(step: Any, image: Image) -> Image:
    padding = sides_of(step.padding or 0)
    if is_v2(step):  # which keeps left, right, top and bottom
        padding[1], padding[2] = padding[2], padding[1]
    options: dict[str, Any] = {"size": pair_of(step.size), "random": True}
    if not (step.pad_if_needed or any(padding)):
        return image.with_node(fn.pad_and_crop(image.pixels(), **options))
    if step.padding_mode != "constant" and not step.pad_if_needed:
        return image.with_node(fn.pad_and_crop(_pad_with_pixels(step, image, padding), **options))
    require_constant_padding(step)
    options |= {"pad_if_needed": step.pad_if_needed, "fill_values": fill_of(step.fill, image)}
    return image.with_node(fn.pad_and_crop(image.bytes(), padding=padding, **options))


@translates("RandomHorizontalFlip")
def horizontal_flip(step: Any, image: Image) -> Image:
    return image.with_node(fn.flip(image.pixels(), horizontal=coin(step.p)))


@translates("RandomVerticalFlip")
def vertical_flip(step: Any, image: Image) -> Image:
    return image.with_node(fn.flip(image.pixels(), horizontal=0, vertical=coin(step.p)))


def warp(step: Any, image: Image, operation: str, value: DataNode, applies: Any = 1) -> Image:
    if getattr(step, "expand", False):
        raise UnsupportedError("it has `expand=True`")
    node = fn.adjust(
        image.bytes(),
        operations=["identity", operation],
        choice=applies,
        value=value,
        center=getattr(step, "center", None),
        interp_type=warp_filter(step.interpolation),
        fill_values=fill_of(step.fill, image),
    )
    return image.with_node(node)


@translates("RandomRotation")
def rotation(step: Any, image: Image) -> Image:
    return warp(step, image, "rotate", between(*step.degrees))


@translates("RandomAffine")
def affine(step: Any, image: Image) -> Image:
    x, y = step.translate or (0, 0)
    shear = [*(step.shear or ()), 0, 0, 0, 0]
    ranges = [step.degrees, (-x, x), (-y, y), step.scale or (1, 1), shear[:2], shear[2:4]]
    return warp(step, image, "affine", between(*zip(*ranges, strict=True)))


@translates("RandomPerspective")
def perspective(step: Any, image: Image) -> Image:
    reach = step.distortion_scale
    return warp(
        step, image, "perspective", between([reach] + [0] * 8, [reach] + [1] * 8), coin(step.p)
    )


@translates("ImageClassification")
def classification_preset(step: Any, image: Image) -> Image:
    """What the `transforms()` of torchvision's weights give."""
    cropped = _center_crop_to(step.crop_size, _resize_to(step.resize_size, step, image))
    return convert_by(_like_preset, step, cropped)


def _like_preset(step: Any, probe: Any) -> Any:
    from torchvision.transforms import functional

    levels = probe if isinstance(probe, torch.Tensor) else functional.pil_to_tensor(probe)
    return functional.normalize(functional.convert_image_dtype(levels), step.mean, step.std)
