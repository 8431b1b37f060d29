"""torchvision's functions with a `device`. Each takes a Pillow image or a (..., C, H, W) tensor.

Those that compute are the classes, kept for their latest arguments. Those that only select or
convert pixels are torchvision's own.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import PIL.Image
import torch
from torchvision import transforms
from torchvision.transforms.v2 import functional

from ...._eager.dynamic.data import Tensor
from ....errors import BadTypeError, BadValueError
from .._arguments import InterpolationMode, Range, Size
from .._chain import check_image
from .._devices import device_for, moved, parse_device
from .._operator import Operator
from .centercrop import CenterCrop
from .color import Grayscale
from .gaussian_blur import GaussianBlur
from .normalize import Normalize
from .pad import Pad
from .resize import Resize

__all__ = [
    "center_crop",
    "crop",
    "gaussian_blur",
    "get_dimensions",
    "get_image_size",
    "get_size",
    "horizontal_flip",
    "normalize",
    "pad",
    "pil_to_tensor",
    "resize",
    "resized_crop",
    "rgb_to_grayscale",
    "to_grayscale",
    "to_pil_image",
    "to_tensor",
    "vertical_flip",
]


@functools.lru_cache(maxsize=64, typed=True)
def _kept(kind: Callable[..., Operator], *arguments: Any) -> Operator:
    return kind(*arguments)


def _hashable(value: Any) -> Any:
    plain = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_hashable, plain)) if isinstance(plain, list | tuple) else plain


def _apply(kind: Callable[..., Operator], image: Any, *arguments: Any) -> Any:
    return _kept(kind, *map(_hashable, arguments))(image)


def _placed(image: Any, device: Any) -> Any:
    check_image(image)
    return moved(image, device_for(parse_device(device), image))


def resize(
    inpt: Any,
    size: Size | None,
    interpolation: InterpolationMode | int = InterpolationMode.BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
    device: Any = "cpu",
) -> Any:
    """Resizes to (height, width) or, with one number, makes the shorter side that long."""
    return _apply(Resize, inpt, size, interpolation, max_size, antialias, device)


def center_crop(inpt: Any, output_size: Size, device: Any = "cpu") -> Any:
    """Crops the centre. An image that is too small is padded with zeros."""
    return _apply(CenterCrop, inpt, output_size, device)


def crop(inpt: Any, top: int, left: int, height: int, width: int, device: Any = "cpu") -> Any:
    """A copy of that window. What lies outside the image is zero."""
    window = _window(inpt, top, left, height, width, device)
    return window.clone() if isinstance(window, torch.Tensor) else window


def _window(image: Any, top: int, left: int, height: int, width: int, device: Any) -> Any:
    if height <= 0 or width <= 0:
        raise BadValueError(f"`height` and `width` must be positive, not {height} and {width}")
    return functional.crop(_placed(image, device), top, left, height, width)


def resized_crop(
    inpt: Any,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Size,
    interpolation: InterpolationMode | int = InterpolationMode.BILINEAR,
    antialias: bool = True,
    device: Any = "cpu",
) -> Any:
    """`crop`, and then `resize`."""
    window = _window(inpt, top, left, height, width, device)
    return resize(window, size, interpolation, None, antialias, device)


def pad(
    inpt: Any, padding: Size, fill: Any = 0, padding_mode: str = "constant", device: Any = "cpu"
) -> Any:
    """Pads all sides, or left and right and then top and bottom, or left, top, right and bottom."""
    return _apply(Pad, inpt, padding, fill, padding_mode, device)


def horizontal_flip(inpt: Any, device: Any = "cpu") -> Any:
    """Swaps left and right."""
    return functional.horizontal_flip(_placed(inpt, device))


def vertical_flip(inpt: Any, device: Any = "cpu") -> Any:
    """Swaps top and bottom."""
    return functional.vertical_flip(_placed(inpt, device))


def rgb_to_grayscale(inpt: Any, num_output_channels: int = 1, device: Any = "cpu") -> Any:
    """Makes an image gray, with one channel or three equal ones."""
    return _apply(Grayscale, inpt, num_output_channels, device)


to_grayscale = rgb_to_grayscale


def gaussian_blur(
    inpt: Any, kernel_size: Size, sigma: Range = (0.1, 2.0), device: Any = "cpu"
) -> Any:
    """Blurs. Unlike in torchvision, two numbers for `sigma` are a range to draw it from."""
    return _apply(GaussianBlur, inpt, kernel_size, sigma, device)


def normalize(
    input_data: Any,
    mean: Sequence[float],
    std: Sequence[float],
    inplace: bool = False,
    device: Any = "cpu",
) -> Any:
    """Gives (tensor - mean) / std in float32. Bytes are not scaled: they go up to 255."""
    if not isinstance(input_data, torch.Tensor):
        raise BadTypeError(f"expected a tensor, got {type(input_data).__name__}")
    return _apply(Normalize, input_data, mean, std, inplace, device)


def pil_to_tensor(inpt: PIL.Image.Image) -> torch.Tensor:
    """A tensor in CHW, with the image's own values."""
    return functional.pil_to_tensor(inpt)


def to_tensor(inpt: Any) -> torch.Tensor:
    """A tensor in CHW, from a Pillow image or an array in HWC. Bytes become floats up to 1."""
    return transforms.functional.to_tensor(inpt)


def to_pil_image(inpt: Any, mode: str | None = None, input_layout: str = "CHW") -> Any:
    """A Pillow image, from a tensor in "CHW" or "HWC"."""
    if not isinstance(inpt, torch.Tensor):
        raise BadTypeError(f"expected a tensor, got {type(inpt).__name__}")
    if input_layout not in ("CHW", "HWC"):
        raise BadValueError(f'`input_layout` must be "CHW" or "HWC", not {input_layout!r}')
    is_interleaved = input_layout == "HWC" and inpt.ndim == 3
    return functional.to_pil_image(inpt.movedim(-1, 0) if is_interleaved else inpt, mode)


def get_dimensions(inpt: Any) -> list[int]:
    """The channels, height and width. It also takes a tensor of the dynamic mode."""
    image = torch.empty(inpt.shape, device="meta") if isinstance(inpt, Tensor) else inpt
    return list(functional.get_dimensions(image))


def get_size(inpt: Any) -> list[int]:
    """The height and width."""
    return get_dimensions(inpt)[1:]


def get_image_size(inpt: Any) -> list[int]:
    """The width and height."""
    return get_size(inpt)[::-1]
