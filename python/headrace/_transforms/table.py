"""Finds a transform's translation by its exact class, without importing its library."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from ..errors import Error
from .image import Image, UnsupportedError

Translation = Callable[[Any, Image], Image]

_LIBRARIES = {"torchvision.transforms.": "", "timm.data.": "timm.", "torch.nn.modules.": "nn."}
_TRANSLATIONS: dict[str, Translation] = {}


def name_of(step: Any) -> str:
    """Such as "Resize", for both versions of torchvision, or "timm.RandAugment". Else empty."""
    kind = type(step)
    for start, prefix in _LIBRARIES.items():
        if kind.__module__.startswith(start):
            return prefix + kind.__name__
    return ""


def label_of(step: Any) -> str:
    """For messages."""
    return name_of(step) or getattr(step, "__name__", type(step).__name__)


def is_v2(step: Any) -> bool:
    return any(kind.__module__.startswith("torchvision.transforms.v2") for kind in type(step).mro())


def translates(*names: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        _TRANSLATIONS.update(dict.fromkeys(names, translation))
        return translation

    return register


def translation_of(step: Any) -> Translation | None:
    return _TRANSLATIONS.get(name_of(step))


def translate(step: Any, image: Image) -> Image:
    translation = translation_of(step)
    if translation is None:
        raise UnsupportedError(f"Headrace has no translation of {label_of(step)}")
    try:
        return translation(step, image)
    except Error as error:  # then the original gives its own result, or its own error
        raise UnsupportedError(str(error)) from None


def steps_of(transform: Any) -> Iterator[Any]:
    """With plain chains opened."""
    name = name_of(transform)
    if name in ("Compose", "nn.Sequential"):
        for step in transform.transforms if name == "Compose" else transform:
            yield from steps_of(step)
    elif transform is not None and name not in ("Identity", "nn.Identity"):
        yield transform


def snapshot(value: Any) -> Any:
    """Compares equal for as long as the translation of `value` stays the same."""
    if isinstance(value, torch.Tensor | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return list(map(snapshot, value))
    if isinstance(value, dict):
        return {key: snapshot(item) for key, item in value.items()}
    if name_of(value) and callable(value) and hasattr(value, "__dict__"):
        return type(value), snapshot(vars(value))
    return value
