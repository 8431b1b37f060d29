"""What the three schemes share: their choice of augmentations, and the options that reach those."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._base.missing import suggestion
from .._graph.node import DataNode
from ..errors import BadTypeError, BadValueError
from . import augmentations as a
from .core import Augmentation

Shape = DataNode | Sequence[int] | None
Limit = float | tuple[float, float] | None  # one for both axes, or for height and width


def translations(
    use_shape: bool, max_abs: Limit, max_rel: Limit, default_abs: float, default_rel: float
) -> list[Augmentation]:
    """Along x and along y."""
    if use_shape and max_abs is not None:
        raise BadValueError("with a `shape`, give `max_translate_rel`, not `max_translate_abs`")
    if not use_shape and max_rel is not None:
        raise BadValueError("`max_translate_rel` needs the images' `shape`")
    limit, default = (max_rel, default_rel) if use_shape else (max_abs, default_abs)
    if np.shape(limit or 0) not in ((), (2,)):
        raise BadValueError(f"the largest translation must be a number or a pair, not {limit!r}")
    down, right = np.broadcast_to(default if limit is None else limit, 2).tolist()
    x, y = (
        (a.translate_x, a.translate_y)
        if use_shape
        else (a.translate_x_no_shape, a.translate_y_no_shape)
    )
    return [x.augmentation((0, right)), y.augmentation((0, down))]


def rising(
    shear: float, degrees: float, change: tuple[float, float], bits: int
) -> list[Augmentation]:
    """All but the translations, with ranges along which the effect grows."""
    return [
        a.shear_x.augmentation((0, shear)),
        a.shear_y.augmentation((0, shear)),
        a.rotate.augmentation((0, degrees)),
        *(one.augmentation(change) for one in (a.brightness, a.contrast, a.color, a.sharpness)),
        a.posterize.augmentation((8, bits)),
        a.solarize,
        a.equalize,
        a.auto_contrast,
        a.identity,
    ]


def original() -> dict[str, Augmentation]:
    """All but the translations, with AutoAugment's ranges."""
    suite = [
        a.shear_x,
        a.shear_y,
        a.rotate,
        *(one.augmentation((0.1, 1.9), False, None) for one in (a.brightness, a.contrast, a.color)),
        a.sharpness.augmentation((0.1, 1.9), False, a.sharpness_kernel_shifted),
        a.posterize,
        a.solarize.augmentation((0, 256)),
        a.equalize,
        a.auto_contrast,
        a.identity,
    ]
    return {one.name: one for one in suite}


def without(suite: list[Augmentation], excluded: Iterable[str] | None) -> list[Augmentation]:
    names = [one.name for one in suite]
    unwanted = [excluded] if isinstance(excluded, str) else list(excluded or ())
    for name in unwanted:
        if name not in names:
            raise BadValueError(
                f"`excluded`: the augmentations are {', '.join(names)}; not {name!r}"
            )
    return [one for one in suite if one.name not in unwanted]


def options_for(suite: Iterable[Augmentation], **options: Any) -> dict[str, Any]:
    """Those of a scheme's standard options that are of use to these augmentations."""
    return {name: options[name] for one in suite for name in options if one._takes(name)}


def check_options(caller: str, suite: Sequence[Augmentation], options: Mapping[str, Any]) -> None:
    for one in suite:
        if not isinstance(one, Augmentation):
            raise BadTypeError(
                f"{caller}: {one!r} is no augmentation; decorate it with `augmentation`"
            )
    for name in options:
        if not any(one._takes(name) for one in suite):
            hint = suggestion(name, (option for one in suite for option in one._options))
            raise BadTypeError(f"{caller}: no augmentation takes the argument `{name}`{hint}")
