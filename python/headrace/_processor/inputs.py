"""What a processor is called with, made ready for a graph."""

import os
import re
import stat
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import torch

from .. import _native
from .._base.origin import without_origin
from .._base.text import plain
from .._transforms import forms
from .._transforms.failures import Failure
from ..errors import BadTypeError, BadValueError, Error, MissingFileError, ReadError

ENCODED = 0  # in place of a number of channels
CHANNEL_COUNTS = (1, 3, 4)
_LARGEST_FILE = 1 << 31

Convert = Callable[[Any], Any]  # from a Pillow image or an array to bytes in HWC


class Sample(NamedTuple):
    data: _native.Tensor
    channels: int
    size: tuple[int, int]  # the height and width, once it is upright
    file: Any = None  # what `data` holds, if that is encoded


def listed(images: Any) -> list[Any] | tuple[Any, ...]:
    if isinstance(images, list | tuple):
        return images
    return list(images) if getattr(images, "ndim", 0) == 4 else [images]


def blame(error: Exception, place: int, value: Any) -> Exception:
    """The same error, with the image that caused it."""
    subject = f"image {place}"
    path = value if forms.encoding_of(value) == "path" else getattr(value, "filename", "")
    if path:
        subject += f' ("{plain(os.fsdecode(path)):.300}")'
    foreign = ReadError if isinstance(error, OSError) else BadValueError
    kind = type(error) if isinstance(error, Error) else foreign
    return kind(f"{subject}: {without_graph_details(error)}")


def without_graph_details(error: Exception) -> str:
    """The caller made no graph, and a server may pass the message on to its client."""
    return re.sub(r"^\S+: sample 0: ", "", without_origin(error))


def load(value: Any, convert: Convert) -> Sample:
    encoding = "file" if type(value) is bytes else forms.encoding_of(value)
    if encoding is None:
        return _from_pixels(convert(_checked_image(value)))
    file = _read(value) if encoding == "path" else value
    if type(file) is not bytes:
        file = bytes(file.numpy() if isinstance(file, torch.Tensor) else file)
    data = _native.from_buffer(file)
    try:
        return Sample(data, ENCODED, _native.upright_image_size(data), file)
    except Error as error:
        return decode_with_pillow(file, error)


def decode_with_pillow(file: Any, native_error: Error) -> Sample:
    """It reads more formats, such as TGA."""
    try:
        return _from_pixels(np.asarray(forms.decode_in_python(file, upright=True)))
    except Exception as error:
        if not Failure.of(error).can_be_skipped:
            raise
        raise ReadError(str(native_error)) from None


def _from_pixels(pixels: Any) -> Sample:
    height, width, channels = pixels.shape
    if height == 0 or width == 0:
        raise BadValueError(f"it is empty: {width}x{height} pixels")
    data = _native.from_buffer(pixels)
    return Sample(data.view_as(pixels.shape, data.dtype, "HWC"), channels, (height, width))


def _checked_image(value: Any) -> Any:
    if isinstance(value, PIL.Image.Image):
        return value
    if not isinstance(value, np.ndarray | torch.Tensor):
        raise BadTypeError(
            "expected a path, a file's bytes, a Pillow image or an array, "
            f"got {type(value).__name__}"
        )
    is_tensor = not isinstance(value, np.ndarray)
    if value.dtype != (torch.uint8 if is_tensor else np.uint8):
        raise BadTypeError(f"its pixels must be uint8, and are {value.dtype}")
    if value.ndim not in (2, 3):
        raise BadValueError(f"it must have two or three axes, and has shape {tuple(value.shape)}")
    return value if isinstance(value, np.ndarray) else value.as_subclass(torch.Tensor).cpu()


def _read(path: Any) -> bytes:
    if isinstance(path, str) and path.startswith(("http://", "https://", "data:")):
        raise BadValueError("URLs are not fetched; pass the file's bytes")
    try:
        status = os.stat(path)
    except FileNotFoundError:
        raise MissingFileError("there is no such file") from None
    if not stat.S_ISREG(status.st_mode):
        raise ReadError("it is not a regular file")
    if status.st_size > _LARGEST_FILE:
        raise ReadError(f"it has {status.st_size:,} bytes, and the limit is 2 GiB")
    with open(path, "rb", buffering=0) as file:
        return file.readall()
