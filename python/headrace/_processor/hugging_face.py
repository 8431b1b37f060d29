"""An image processor of transformers, as a graph."""

import functools
import os
from typing import Any

import numpy as np
import PIL.Image
import torch
import transformers
from transformers.image_processing_base import BatchFeature

from .. import _native, fn
from .._base.checks import positive_integer
from .._graph.node import DataNode
from .._transforms.geometry import like_pillow
from .._transforms.image import DTYPES, LEVELS, UnsupportedError, ramp, to_pillow
from .._transforms.options import CUBIC, LANCZOS, LINEAR, NEAREST, filter_of
from ..errors import BadTypeError, BadValueError
from . import sizes
from .inputs import CHANNEL_COUNTS, Sample
from .sizes import Geometry, Size

_GEOMETRIES = {
    "BitImageProcessor": sizes.usual_geometry,
    "CLIPImageProcessor": sizes.usual_geometry,
    "ConvNextImageProcessor": sizes.convnext_geometry,
    "Qwen2VLImageProcessor": sizes.qwen_geometry,
    "SiglipImageProcessor": sizes.usual_geometry,
    "ViTImageProcessor": sizes.usual_geometry,
}
_PATCH_SETTINGS = ("patch_size", "merge_size", "temporal_patch_size")
_SIZES_REMEMBERED = 1024


def load(name: str | os.PathLike[str]) -> Any:
    return transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)


def translation_of(processor: Any) -> "ProcessorTranslation":
    kind = type(processor)
    if isinstance(processor, transformers.ProcessorMixin):
        raise BadTypeError(
            f"{kind.__name__} does more than process images; pass its `image_processor`"
        )
    name = kind.__name__.removesuffix("Pil")
    if name not in _GEOMETRIES or not kind.__module__.startswith("transformers.models."):
        raise BadTypeError(
            f"{kind.__name__} is not supported; the image processors of transformers that are: "
            f"{', '.join(_GEOMETRIES)}, but no subclass of them"
        )
    if not hasattr(processor, "process_image"):
        raise BadTypeError(f"transformers {transformers.__version__} is too old; install 5.17")
    if getattr(processor, "do_pad", None):
        raise BadValueError("`do_pad` is not supported")
    if getattr(processor, "data_format", None) not in (None, "channels_first"):
        raise BadValueError('`data_format` is not supported, unless it is "channels_first"')
    if getattr(processor, "device", None) is not None:
        raise BadValueError("the image processor has a `device`; give that to `Processor` instead")
    translation = PatchTranslation if name == "Qwen2VLImageProcessor" else ProcessorTranslation
    return translation(processor, _GEOMETRIES[name](processor))


def resampling_of(processor: Any) -> dict[str, Any]:
    try:
        return like_pillow(filter_of(processor.resample, [NEAREST, LINEAR, CUBIC, LANCZOS]))
    except UnsupportedError:
        raise BadValueError(
            f"`resample` is {processor.resample!r}; use nearest, bilinear, bicubic or Lanczos"
        ) from None


class ProcessorTranslation:
    is_random = False

    def __init__(self, processor: Any, geometry: Geometry) -> None:
        self.original, self._geometry = processor, geometry
        self._resampling = resampling_of(processor) if geometry.resize else {}
        try:
            levels = self._levels()
        except (ValueError, TypeError, RuntimeError) as error:
            raise BadValueError(f"the image processor fails on an RGB image: {error}") from None
        self._table = {"values": levels.flatten().tolist(), "dtype": DTYPES[levels.dtype]}
        # Normalising each channel by itself makes three of one.
        self._spreads_gray = processor.do_normalize and np.size(processor.image_mean) == 3
        self._remembered = functools.lru_cache(_SIZES_REMEMBERED)(
            functools.partial(_arguments, geometry)
        )

    def _on_ramp(self, **settings: Any) -> Any:
        settings |= {"do_resize": False, "do_center_crop": False, "return_tensors": "pt"}
        image = to_pillow(ramp(3).repeat(5, axis=0))  # so that no height looks like channels
        return self.original(image, input_data_format=None, **settings)["pixel_values"]

    def _levels(self) -> Any:
        """What the original makes of each byte, with a row for each channel."""
        return self._on_ramp()[0, :, 0]

    def convert(self, image: Any) -> Any:
        processor = self.original
        if isinstance(image, PIL.Image.Image):
            if image.mode == "RGB" and "transparency" not in image.info:
                return np.asarray(image)
            if image.mode != "L" and not processor.do_convert_rgb:
                raise BadValueError(f"its mode is {image.mode}; set `do_convert_rgb=True`")
        elif image.ndim == 2:
            return self.convert(PIL.Image.fromarray(np.asarray(image)))
        elif self._is_hwc(image.shape):
            return np.asarray(image)
        # Transparency and ambiguous shapes are treated differently from version to version.
        planes = processor.process_image(
            image,
            do_convert_rgb=processor.do_convert_rgb,
            input_data_format=processor.input_data_format,
        )
        pixels = np.asarray(planes).transpose(1, 2, 0)
        if pixels.shape[2] == 1 and self._spreads_gray:
            return pixels.repeat(3, axis=2)
        if pixels.shape[2] != 3:
            raise BadValueError(
                f"it has {pixels.shape[2]} channel(s) and not three; set `do_convert_rgb=True`"
            )
        return pixels

    def _is_hwc(self, shape: Any) -> bool:
        stated = self.original.input_data_format
        is_last = stated == "channels_last" if stated else shape[0] not in CHANNEL_COUNTS
        return bool(is_last and shape[2] == 3)

    def define(self, images: DataNode, channels: int) -> DataNode:
        resize, crops = self._geometry
        size = resize if isinstance(resize, tuple) else None  # if it is the same for all images
        if resize:
            target = list(size) if size else fn.external_source(name="size", no_copy=True)
            images = fn.resize(images, size=target, **self._resampling)
        for crop in crops:
            padding = (
                sizes.padding_to(crop, size)
                if size
                else fn.external_source(name="padding", no_copy=True)
            )
            images, size = fn.pad_and_crop(images, padding=padding), crop
        return self._look_up(images)

    def _look_up(self, images: DataNode) -> DataNode:
        return fn.lookup_planes(images, **self._table)

    def arguments(self, size: Size) -> dict[str, _native.Tensor]:
        return self._remembered(size)

    def result(self, outputs: Any, samples: list[Sample]) -> Any:
        if isinstance(outputs, list):
            other = next(i for i, each in enumerate(outputs) if each.shape != outputs[0].shape)
            raise BadValueError(
                f"image {other} gives shape {tuple(outputs[other].shape)} and image 0 gives "
                f"{tuple(outputs[0].shape)}, so they make no batch; pass them one at a time"
            )
        return BatchFeature({"pixel_values": outputs})


class PatchTranslation(ProcessorTranslation):
    """Qwen2-VL's: the patches of all images are rows of one tensor."""

    def __init__(self, processor: Any, geometry: Geometry) -> None:
        self._side, self._merge, self._repeats = (
            positive_integer(name, getattr(processor, name)) for name in _PATCH_SETTINGS
        )
        super().__init__(processor, geometry)

    def _levels(self) -> Any:
        return self._on_ramp(**dict.fromkeys(_PATCH_SETTINGS, 1))[:LEVELS].T

    def _look_up(self, images: DataNode) -> DataNode:
        return fn.lookup_patches(
            images,
            patch_size=self._side,
            merge_size=self._merge,
            repeats=self._repeats,
            **self._table,
        )

    def result(self, outputs: Any, samples: list[Sample]) -> Any:
        rows = torch.cat(outputs) if isinstance(outputs, list) else outputs.flatten(0, 1)
        resized = (_resized(self._geometry, sample.size) for sample in samples)
        grids = [(1, height // self._side, width // self._side) for height, width in resized]
        # A blocking copy would wait for whatever model runs on the stream.
        grid = torch.from_numpy(np.array(grids, np.int64)).to(rows.device, non_blocking=True)
        return BatchFeature({"pixel_values": rows, "image_grid_thw": grid})


def _resized(geometry: Geometry, size: Size) -> Size:
    resized = geometry.resize(size) if callable(geometry.resize) else geometry.resize or size
    if min(resized) < 1:
        raise BadValueError(f"it has {size[1]}x{size[0]} pixels, and resizing would leave none")
    return resized


def _arguments(geometry: Geometry, size: Size) -> dict[str, _native.Tensor]:
    resized = _resized(geometry, size)
    arguments = {"size": _native.from_buffer(np.array(resized, np.float32))}
    if geometry.crops:
        padding = sizes.padding_to(geometry.crops[0], resized)
        arguments["padding"] = _native.from_buffer(np.array(padding, np.int32))
    return arguments
