"""The kinds of value that a graph can start from, and a batch of them in one block."""

import io
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageOps
import torch
from PIL import ExifTags

from .. import _native
from ..errors import BadValueError
from .image import ramp, to_pillow

Allocate = Callable[[int], Any]  # gives so many bytes, as a NumPy array or a tensor


def allocate_here(size: int) -> Any:
    """For a batch that stays in this process."""
    return np.empty(size, np.uint8)


class Form(NamedTuple):
    kind: Any  # "path" or "file" for what is still encoded, and else the class of the values
    channels: int = 3
    upright: bool = False  # whether decoding follows the EXIF orientation

    @property
    def is_encoded(self) -> bool:
        return isinstance(self.kind, str)

    def probe(self) -> Any:
        return self.wrap(ramp(self.channels))

    def wrap(self, pixels: Any) -> Any:
        """From an array in HWC."""
        if self.kind is np.ndarray:
            return pixels
        if self.is_encoded or self.kind is PIL.Image.Image:
            return to_pillow(pixels)
        return torch.from_numpy(pixels).permute(2, 0, 1).as_subclass(self.kind)


PILLOW = Form(PIL.Image.Image)


def _is_tensor_image(value: Any) -> bool:
    kind = type(value)
    return kind is torch.Tensor or (kind.__name__ == "Image" and isinstance(value, torch.Tensor))


def _is_bytes(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.dtype == np.uint8)
    return _is_tensor_image(value) and value.dtype == torch.uint8 and value.is_cpu


def encoding_of(value: Any) -> str | None:
    if isinstance(value, str | os.PathLike):
        return "path"
    is_file = isinstance(value, bytes | bytearray | memoryview) or (
        _is_bytes(value) and value.ndim == 1
    )
    return "file" if is_file else None


def _image_form(value: Any) -> Form | None:
    if isinstance(value, PIL.Image.Image):
        return Form(PIL.Image.Image, len(value.mode)) if value.mode in ("L", "RGB") else None
    if not _is_bytes(value) or value.ndim != 3:
        return None
    kind, channels = (
        (np.ndarray, value.shape[2]) if isinstance(value, np.ndarray) else (type(value), len(value))
    )
    return Form(kind, channels) if channels in (1, 3) else None


def image_form(values: Sequence[Any]) -> Form | None:
    """The one that all the values have, if they are byte images."""
    forms = set(map(_image_form, values))
    return forms.pop() if len(forms) == 1 else None


def encoded_form(values: Sequence[Any], upright: bool) -> Form | None:
    plain = set(map(type, values)) in ({str}, {bytes})
    kinds = set(map(encoding_of, values[:1] if plain else values))
    return Form(kinds.pop(), 3, upright) if len(kinds) == 1 and None not in kinds else None


def open_image(value: Any) -> PIL.Image.Image:
    """Reads only the header."""
    return PIL.Image.open(value if encoding_of(value) == "path" else io.BytesIO(_flat(value)))


def decode_in_python(value: Any, upright: bool) -> PIL.Image.Image:
    with open_image(value) as image:
        return (PIL.ImageOps.exif_transpose(image) if upright else image).convert("RGB")


def size_of(value: Any, form: Form) -> tuple[int, int]:
    """The height and width."""
    if not form.is_encoded:
        return _as_array(value, form).shape[:2]  # type: ignore[no-any-return]
    with open_image(value) as image:
        is_turned = form.upright and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return image.size if is_turned else (image.height, image.width)


def _flat(file: Any) -> Any:
    if isinstance(file, torch.Tensor | np.ndarray):
        return np.ascontiguousarray(file)
    return np.frombuffer(file, np.uint8)


def _as_array(value: Any, form: Form) -> Any:
    if form.kind == "path":
        return _flat(os.fsencode(value))
    if form.kind == "file":
        return _flat(value)
    if isinstance(value, torch.Tensor):
        return value.as_subclass(torch.Tensor).permute(1, 2, 0).numpy()
    return np.atleast_3d(np.asarray(value))


def to_batch(values: Sequence[Any], form: Form) -> _native.Batch:
    """Without a copy."""
    batch = _native.Batch.of([_native.from_buffer(_as_array(value, form)) for value in values])
    return batch if form.is_encoded else batch.with_layout("HWC")


class Packed(NamedTuple):
    """Values of one form, back to back, so that they cross between processes as one block."""

    form: Form
    data: Any
    shapes: Any  # a row for each value

    @staticmethod
    def of(values: Sequence[Any], form: Form, allocate: Allocate) -> "Packed":
        if form.kind == "path":
            # Each keeps its zero, which the reader takes for padding.
            joined = _flat(os.fsencode("\0".join(map(os.fspath, values)) + "\0"))
            ends = np.flatnonzero(joined == 0) + 1
            if len(ends) != len(values):
                raise BadValueError("a path of the batch has a null character")
            return Packed(form, joined, np.diff(ends, prepend=0)[:, None])
        arrays = [_as_array(value, form) for value in values]
        data = allocate(sum(array.size for array in arrays))
        block, start = np.asarray(data), 0
        for array in arrays:
            block[start : start + array.size].reshape(array.shape)[...] = array
            start += array.size
        return Packed(form, data, np.array([array.shape for array in arrays], np.int64))

    def batch(self) -> _native.Batch:
        whole = _native.from_buffer(np.asarray(self.data))
        return whole.cut(_native.from_buffer(self.shapes), "" if self.form.is_encoded else "HWC")

    def encoded(self, position: int) -> Any:
        start = int(self.shapes[:position].sum())
        file = np.asarray(self.data)[start : start + self.shapes[position, 0]].tobytes()
        return os.fsdecode(file[:-1]) if self.form.kind == "path" else file
