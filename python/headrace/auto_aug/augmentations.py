"""The standard augmentations. They follow Pillow's, on which the published policies were found.

Each frame of a sequence is treated as an image, with the same parameter. The geometric ones show
`fill_value` where the image does not reach, or repeat its edge if that is None.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import fn, math
from .._base.enums import DALIDataType, DALIInterpType
from .._graph.node import DataNode
from ..errors import BadValueError
from .core import augmentation

__all__ = [
    "auto_contrast",
    "brightness",
    "color",
    "contrast",
    "equalize",
    "identity",
    "invert",
    "poster_mask_uint8",
    "posterize",
    "rotate",
    "sharpness",
    "sharpness_kernel",
    "sharpness_kernel_shifted",
    "shear_x",
    "shear_y",
    "shift_enhance_range",
    "solarize",
    "solarize_add",
    "solarize_add_shift",
    "translate_x",
    "translate_x_no_shape",
    "translate_y",
    "translate_y_no_shape",
    "warp_x_param",
    "warp_y_param",
]

_Interpolation = DALIInterpType | None

_PIXELS = (-3, -2)  # the axes H and W
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def warp_x_param(magnitude: float) -> list[float]:
    return [magnitude, 0]


def warp_y_param(magnitude: float) -> list[float]:
    return [0, magnitude]


def shift_enhance_range(magnitude: float) -> float:
    """From a change to a factor."""
    return 1 + magnitude


def sharpness_kernel(magnitude: float) -> NDArray[np.float32]:
    """Moves a pixel away from the mean of its surroundings or, if negative, towards it."""
    kernel = np.full((3, 3), -magnitude / 13, np.float32)
    kernel[1, 1] = 1 + magnitude * 8 / 13
    return kernel


def sharpness_kernel_shifted(magnitude: float) -> NDArray[np.float32]:
    """The same for a factor, where 1 changes nothing."""
    return sharpness_kernel(magnitude - 1)


def poster_mask_uint8(magnitude: float) -> NDArray[np.uint8]:
    """Has that many high bits set, and at least one."""
    bits = min(max(round(float(magnitude)), 1), 8)
    return np.array(256 - 2 ** (8 - bits), np.uint8)


def solarize_add_shift(shift: float) -> np.uint8:
    if not 0 <= shift < 128:
        raise BadValueError(f"solarize_add: a shift must be at least 0 and below 128, not {shift}")
    return np.uint8(shift)


def _warp(data: DataNode, matrix: DataNode, fill: int | None, how: _Interpolation) -> DataNode:
    return fn.warp_affine(data, matrix=matrix, inverse_map=False, fill_value=fill, interp_type=how)


def _shear(
    data: DataNode,
    shear: DataNode,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
) -> DataNode:
    """Slants the image, about its top left corner."""
    return _warp(data, fn.transforms.shear(shear=shear), fill_value, interp_type)


def _translate(
    data: DataNode,
    offset: DataNode,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
) -> DataNode:
    """Moves the image right or down by a number of pixels."""
    return _warp(data, fn.transforms.translation(offset=offset), fill_value, interp_type)


def _translate_by_share(
    data: DataNode,
    rel_offset: DataNode,
    shape: Any,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
) -> DataNode:
    """Moves the image right or down by a share of `shape`, which starts with height and width."""
    size = (
        fn.cast(shape.cpu()[1::-1], dtype=DALIDataType.FLOAT)
        if isinstance(shape, DataNode)
        else np.float32(shape[1::-1])
    )
    return _translate(data, rel_offset * size, fill_value, interp_type)


shear_x = augmentation(
    _shear, mag_range=(0, 0.3), randomly_negate=True, mag_to_param=warp_x_param, name="shear_x"
)
shear_y = shear_x.augmentation(mag_to_param=warp_y_param, name="shear_y")
translate_x = augmentation(
    _translate_by_share,
    mag_range=(0.0, 1.0),
    randomly_negate=True,
    mag_to_param=warp_x_param,
    name="translate_x",
)
translate_y = translate_x.augmentation(mag_to_param=warp_y_param, name="translate_y")
translate_x_no_shape = augmentation(
    _translate,
    mag_range=(0, 250),
    randomly_negate=True,
    mag_to_param=warp_x_param,
    name="translate_x",
)
translate_y_no_shape = translate_x_no_shape.augmentation(
    mag_to_param=warp_y_param, name="translate_y"
)


@augmentation(mag_range=(0, 30), randomly_negate=True)
def rotate(
    data: DataNode,
    angle: DataNode,
    fill_value: int | None = 128,
    interp_type: _Interpolation = None,
    rotate_keep_size: bool = True,
) -> DataNode:
    """Turns the image counter-clockwise, by degrees."""
    return fn.rotate(
        data,
        angle=angle,
        fill_value=fill_value,
        interp_type=interp_type,
        keep_size=rotate_keep_size,
    )


_enhancement = augmentation(
    mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range
)


@_enhancement
def brightness(data: DataNode, parameter: DataNode) -> DataNode:
    """Scales the distance from black."""
    return fn.brightness(data, brightness=parameter)


@_enhancement
def contrast(data: DataNode, parameter: DataNode) -> DataNode:
    """Scales the distance from the image's mean grey."""
    means = fn.reductions.mean(data, axes=_PIXELS, keep_dims=True)
    grey = fn.reductions.sum(means * _LUMA, axes=-1, keep_dims=True)
    return fn.cast(data * parameter + grey * (1 - parameter), dtype=DALIDataType.UINT8)


@_enhancement
def color(data: DataNode, parameter: DataNode) -> DataNode:
    """Scales each pixel's distance from its own grey."""
    return fn.saturation(data, saturation=parameter)


@augmentation(
    mag_range=(0, 0.9), randomly_negate=True, mag_to_param=sharpness_kernel, param_device="auto"
)
def sharpness(data: DataNode, kernel: DataNode) -> DataNode:
    """Sharpens or blurs."""
    return fn.experimental.filter(data, kernel)


@augmentation(mag_range=(0, 4), mag_to_param=poster_mask_uint8, param_device="auto")
def posterize(data: DataNode, mask: DataNode) -> DataNode:
    """Keeps only the high bits."""
    return data & mask


@augmentation(mag_range=(256, 0), param_device="auto")
def solarize(data: DataNode, threshold: DataNode) -> DataNode:
    """Inverts the values from `threshold` up."""
    return data ^ (data >= threshold) * np.uint8(255)


@augmentation(mag_range=(0, 110), mag_to_param=solarize_add_shift, param_device="auto")
def solarize_add(data: DataNode, shift: DataNode) -> DataNode:
    """Adds to the values below 128."""
    return data + (data < np.uint8(128)) * shift


@augmentation
def invert(data: DataNode, _: None) -> DataNode:
    """Gives the negative."""
    return data ^ np.uint8(255)


@augmentation
def equalize(data: DataNode, _: None) -> DataNode:
    """Flattens each channel's histogram."""
    return fn.experimental.equalize(data)


@augmentation
def auto_contrast(data: DataNode, _: None) -> DataNode:
    """Stretches each channel to reach from 0 to 255, unless it has one value only."""
    low = fn.reductions.min(data, axes=_PIXELS, keep_dims=True)
    span = fn.reductions.max(data, axes=_PIXELS, keep_dims=True) - low
    is_flat = span == 0
    scale = 255 / math.max(span, is_flat * 255)
    return fn.cast((data - low * ~is_flat) * scale, dtype=DALIDataType.UINT8)


@augmentation
def identity(data: DataNode, _: None) -> DataNode:
    """Changes nothing."""
    return data
