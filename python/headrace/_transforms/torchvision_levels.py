"""Reads the operations and magnitudes of torchvision's automatic augmentations."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .actions import Action, Policy
from .table import is_v2, name_of

_FACTORS = {
    "Brightness": "brightness",
    "Color": "saturation",
    "Contrast": "contrast",
    "Sharpness": "sharpness",
}
_OPERATIONS = _FACTORS | {
    "Identity": "identity",
    "Invert": "invert",
    "AutoContrast": "auto_contrast",
    "Equalize": "equalize",
    "Posterize": "posterize",
    "Solarize": "solarize",
    "Rotate": "rotate",
    "ShearX": "shear_x",
    "ShearY": "shear_y",
    "TranslateX": "translate_x",
    "TranslateY": "translate_y",
}


def policy(step: Any) -> Policy:
    return Policy(step.interpolation, step.fill, whole_pixels=True)


def _space(step: Any, num_bins: int, side: int) -> dict[str, tuple[Any, bool]]:
    """For an image of that size, each operation's magnitudes and whether they may be negated."""
    if not is_v2(step):
        size = [] if name_of(step) == "TrivialAugmentWide" else [(side, side)]
        return dict(step._augmentation_space(num_bins, *size))
    space = (
        step._AUGMENTATION_SPACE
        if getattr(step, "all_ops", True)
        else step._PARTIAL_AUGMENTATION_SPACE
    )
    return {name: (find(num_bins, side, side), signed) for name, (find, signed) in space.items()}


def actions(step: Any, num_bins: int, bins: Iterable[int]) -> dict[str, Action]:
    """By torchvision's names. Each draws its magnitude from `bins`."""
    found, larger = {}, _space(step, num_bins, 2)
    for name, (magnitudes, is_signed) in _space(step, num_bins, 1).items():
        operation = _OPERATIONS[name]
        if magnitudes is None or magnitudes.ndim == 0:
            found[name] = Action(operation)
            continue
        if not magnitudes.equal(larger[name][0]):
            operation += "_rel"
        values = magnitudes.double().numpy()[list(bins)]
        if is_signed:
            values = np.concatenate([values, -values])
        if name == "Solarize" and is_v2(step):
            values *= 255
        found[name] = Action(operation, values + (name in _FACTORS))
    return found
