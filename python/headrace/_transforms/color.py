"""Transforms that change colours, or blur."""

import itertools
from collections.abc import Sequence
from typing import Any

from .. import fn
from .._graph.node import DataNode
from .image import Image, UnsupportedError
from .options import below, between, coin, one_of
from .table import name_of, translates

_CHANNEL_ORDERS = list(itertools.permutations(range(3)))

# The operation of each, and the attribute that holds its value.
_SOMETIMES = {
    "RandomInvert": ("invert", None),
    "RandomAutocontrast": ("auto_contrast", None),
    "RandomEqualize": ("equalize", None),
    "RandomPosterize": ("posterize", "bits"),
    "RandomSolarize": ("solarize", "threshold"),
    "RandomAdjustSharpness": ("sharpness", "sharpness_factor"),
    "RandomGrayscale": ("saturation", None),
}


def _adjust(image: Image, operations: Sequence[str], choice: Any, value: Any) -> Image:
    names = ["precise_hue" if name == "hue" and image.is_tensor else name for name in operations]
    return image.with_node(fn.adjust(image.bytes(), operations=names, choice=choice, value=value))


def _sometimes(image: Image, operation: str, applies: DataNode, value: Any) -> Image:
    return _adjust(image, ["identity", operation], applies, value)


@translates(*_SOMETIMES)
def random_operation(step: Any, image: Image) -> Image:
    operation, attribute = _SOMETIMES[name_of(step)]
    return _sometimes(image, operation, coin(step.p), getattr(step, attribute) if attribute else 0)


@translates("Grayscale")
def grayscale(step: Any, image: Image) -> Image:
    gray = _adjust(image, ["saturation"], 0, 0)
    if step.num_output_channels == 3:
        return rgb(step, gray)
    return gray.with_channels(gray.node[:, :, :1], 1)


@translates("RGB")
def rgb(step: Any, image: Image) -> Image:
    node = image.bytes()
    return (
        image if image.channels == 3 else image.with_channels(fn.cat(node, node, node, axis=2), 3)
    )


@translates("ColorJitter")
def color_jitter(step: Any, image: Image) -> Image:
    names = [
        name for name in ("brightness", "contrast", "saturation", "hue") if getattr(step, name)
    ]
    if not names:
        return image
    values = between(*zip(*(getattr(step, name) for name in names), strict=True))
    order = one_of(list(itertools.permutations(range(len(names)))))
    for turn in range(len(names)):
        choice = order[turn]
        image = _adjust(image, names, choice, values[choice])
    return image


@translates("RandomChannelPermutation")
def channel_permutation(step: Any, image: Image) -> Image:
    return _adjust(image, ["permute_channels"], 0, one_of(_CHANNEL_ORDERS))


@translates("RandomPhotometricDistort")
def photometric_distortion(step: Any, image: Image) -> Image:
    has_contrast, is_early = coin(step.p), coin(0.5)
    for name, applies in [
        ("brightness", coin(step.p)),
        ("contrast", has_contrast * is_early),
        ("saturation", coin(step.p)),
        ("hue", coin(step.p)),
        ("contrast", has_contrast * (1 - is_early)),
    ]:
        image = _sometimes(image, name, applies, between(*getattr(step, name)))
    return _sometimes(image, "permute_channels", coin(step.p), one_of(_CHANNEL_ORDERS))


@translates("GaussianBlur")
def gaussian_blur(step: Any, image: Image) -> Image:
    window = list(reversed(step.kernel_size))
    return image.with_node(
        fn.gaussian_blur(image.bytes(), window_size=window, sigma=between(*step.sigma))
    )


@translates("JPEG")
def jpeg(step: Any, image: Image) -> Image:
    if image.channels != 3:
        raise UnsupportedError("it gets a gray image")
    low, high = step.quality
    quality = below(high - low + 1) + low
    return image.with_node(fn.jpeg_compression_distortion(image.bytes(), quality=quality))
