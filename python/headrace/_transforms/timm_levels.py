"""Reads the operations and magnitudes of timm's automatic augmentations."""

from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from .actions import Action, Policy
from .image import UnsupportedError

# A magnitude is drawn from so many quantiles of its distribution.
_QUANTILES = (np.arange(512) + 0.5) / 512

# From magnitudes as shares of 10, and timm's `hparams`, to an operation's values.
Scale = Callable[[Any, dict[str, Any]], Any]


def _either_sign(values: Any) -> Any:
    return np.concatenate([values, -values])


def _shift_in_pixels(share: Any, hparams: dict[str, Any]) -> Any:
    return _either_sign(share * hparams["translate_const"])


def _shift_as_share(share: Any, hparams: dict[str, Any]) -> Any:
    return _either_sign(share * hparams.get("translate_pct", 0.45))


def _levels(share: Any, most: int) -> Any:
    return np.minimum(np.floor(share * most), 256)


_OPERATIONS: dict[str, tuple[str, Scale]] = {
    "AutoContrast": ("auto_contrast", lambda share, _: [0]),
    "Equalize": ("equalize", lambda share, _: [0]),
    "Invert": ("invert", lambda share, _: [0]),
    "Rotate": ("rotate", lambda share, _: _either_sign(share * 30)),
    "ShearX": ("shear_x", lambda share, _: _either_sign(share * 0.3)),
    "ShearY": ("shear_y", lambda share, _: _either_sign(share * 0.3)),
    "TranslateX": ("translate_x", _shift_in_pixels),
    "TranslateY": ("translate_y", _shift_in_pixels),
    "TranslateXRel": ("translate_x_rel", _shift_as_share),
    "TranslateYRel": ("translate_y_rel", _shift_as_share),
    "Posterize": ("posterize", lambda share, _: _levels(share, 4).clip(0, 8)),
    "PosterizeIncreasing": ("posterize", lambda share, _: (4 - _levels(share, 4)).clip(0, 8)),
    "PosterizeOriginal": ("posterize", lambda share, _: (4 + _levels(share, 4)).clip(0, 8)),
    "Solarize": ("solarize", lambda share, _: _levels(share, 256)),
    "SolarizeIncreasing": ("solarize", lambda share, _: 256 - _levels(share, 256)),
    "SolarizeAdd": ("solarize_add", lambda share, _: _levels(share, 110).clip(0, 128)),
    "Desaturate": ("saturation", lambda share, _: (0.5 - share / 2).clip(0, 0.5)),
}
for _name in ("Color", "Contrast", "Brightness", "Sharpness"):
    _operation = "saturation" if _name == "Color" else _name.lower()
    _OPERATIONS[_name] = _operation, lambda share, _: share * 1.8 + 0.1
    _OPERATIONS[f"{_name}Increasing"] = (
        _operation,
        lambda share, _: np.maximum(1 + _either_sign(share * 0.9), 0.1),
    )


def policy(ops: Sequence[Any]) -> Policy:
    shared = ops[0].kwargs
    if any(op.kwargs != shared for op in ops):
        raise UnsupportedError("its operations differ in their fill or interpolation")
    return Policy(shared["resample"], shared["fillcolor"], whole_pixels=False)


def action(op: Any) -> Action:
    is_timms = type(op).__module__.startswith("timm.") and op.aug_fn.__module__.startswith("timm.")
    if not is_timms or op.name not in _OPERATIONS:
        raise UnsupportedError(f"Headrace has no translation of its {getattr(op, 'name', op)}")
    if op.magnitude_std == float("inf"):
        magnitudes = _QUANTILES * op.magnitude
    elif op.magnitude_std > 0:
        magnitudes = np.array(
            list(map(NormalDist(op.magnitude, op.magnitude_std).inv_cdf, _QUANTILES))
        )
    else:
        magnitudes = np.array([op.magnitude])
    operation, scale = _OPERATIONS[op.name]
    return Action(
        operation, scale(magnitudes.clip(0, op.magnitude_max or 10) / 10, op.hparams), op.prob
    )
