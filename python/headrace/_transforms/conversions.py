"""Transforms that change an image's type or scale its values, and those that need the result."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch

from .. import fn
from .._base.forks import fork_safe_lock
from .image import DTYPES, Image, UnsupportedError, levels_of
from .table import name_of, translates

CONVERSIONS = (
    *("ToTensor", "PILToTensor", "ToImage", "ToPureTensor", "ToPILImage"),
    *("ToDtype", "ConvertImageDtype", "Normalize"),
    *("timm.ToTensor", "timm.MaybeToTensor", "timm.MaybePILToTensor"),
)

# Two threads in `catch_warnings` can leave the filters changed for good.
_silencing = fork_safe_lock()


@translates(*CONVERSIONS)
def convert(step: Any, image: Image) -> Image:
    return convert_by(lambda step, probe: step(probe), step, image)


def convert_by(call: Callable[[Any, Any], Any], step: Any, image: Image) -> Image:
    """`call(step, probe)` must treat each level of each channel by itself."""
    try:
        with _silencing, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            probe = call(step, image.probe.clone() if image.is_tensor else image.probe)
    except Exception as error:
        raise UnsupportedError(f"it fails on such an image: {error}") from None
    converted = replace(image, probe=probe)
    if not converted.is_tensor:
        if not converted.is_plain or getattr(probe, "mode", "L") not in ("L", "RGB"):
            raise UnsupportedError("it makes a Pillow image of other values than bytes")
    elif probe.dtype not in DTYPES:
        raise UnsupportedError(f"it gives {probe.dtype}; use uint8, float16 or float32")
    if not image.is_planar or converted.is_like(
        replace(image, probe=image.probe.as_subclass(type(probe)))
    ):
        return converted
    if name_of(step) != "Normalize":
        raise UnsupportedError("it comes after the erasing; move it before that")
    mean, std = (torch.as_tensor(values).flatten().tolist() for values in (step.mean, step.std))
    dtype = DTYPES[probe.dtype]
    return converted.with_node(
        fn.crop_mirror_normalize(image.node, mean=mean, std=std, dtype=dtype)
    )


def _erase(image: Image, mode: str, fill: Any = None, **options: Any) -> Image:
    if not image.is_tensor:
        raise UnsupportedError("it needs a tensor; move it after `ToTensor`")
    if not levels_of(image.probe).is_floating_point():
        if mode != "constant":
            raise UnsupportedError("it puts noise into bytes; move it after `ToDtype`")
        fill = fill and list(map(int, fill))
    if fill and len(fill) not in (1, image.channels):
        raise UnsupportedError("its `value` is not a colour of the image")
    # Bytes stay as they are, so that conversions can still follow.
    image = image if image.is_plain else image.planar()
    return image.with_node(fn.random_erasing(image.node, mode=mode, fill_values=fill, **options))


@translates("RandomErasing")
def erasing(step: Any, image: Image) -> Image:
    is_noise = step.value is None or isinstance(step.value, str)
    return _erase(
        image,
        "noise" if is_noise else "constant",
        None if is_noise else torch.as_tensor(step.value).flatten().tolist(),
        probability=step.p,
        area=sorted(step.scale),
        aspect_ratio=sorted(step.ratio),
    )


@translates("timm.RandomErasing")
def timm_erasing(step: Any, image: Image) -> Image:
    return _erase(
        image,
        "noise" if step.per_pixel else "color" if step.rand_color else "constant",
        probability=step.probability,
        area=sorted([step.min_area, step.max_area]),
        aspect_ratio=sorted(map(math.exp, step.log_aspect_ratio)),
        count=[step.min_count, step.max_count],
    )
