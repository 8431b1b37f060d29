"""Runs torchvision's transforms as graphs where they can be translated, and else as they are."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import PIL.Image
import torch

from ... import _native
from ..._base.arrays import import_array
from ..._base.cores import available_cores
from ..._base.streams import LEGACY_DEFAULT
from ..._graph.node import DataNode
from ..._processor import inputs
from ..._processor.graph import MOST_IMAGES, Graph, draw_keys
from ..._processor.transforms import is_random, trial
from ..._transforms.containers import chain
from ..._transforms.forms import Form, image_form
from ..._transforms.image import Image, to_pillow
from ...errors import BadTypeError, BadValueError, CudaError, Error, OutOfMemoryError
from ._devices import device_for, moved

Images = Any  # a list, or one tensor whose first axis counts them


def check_image(image: Any) -> None:
    if not isinstance(image, PIL.Image.Image | torch.Tensor):
        raise BadTypeError(f"expected a Pillow image or a tensor, got {type(image).__name__}")
    if isinstance(image, torch.Tensor) and image.ndim < 3:
        raise BadTypeError(f"a tensor must have the axes (..., C, H, W), not {tuple(image.shape)}")


def _form_of(images: Images) -> Form | None:
    """The one that all have, if they are byte images. Tensors may be on any device."""
    if isinstance(images[0], PIL.Image.Image):
        return image_form(images)
    distinct = images[:1] if isinstance(images, torch.Tensor) else images
    if any(type(each) is not torch.Tensor or each.ndim != 3 for each in distinct):
        return None
    return image_form([torch.empty(len(e), 1, 1, dtype=e.dtype, device="cpu") for e in distinct])


def _interleaved(images: Images, device: torch.device) -> list[_native.Tensor]:
    """In HWC. Tensors go to the device first, and Pillow's images stay on the host."""
    if isinstance(images[0], PIL.Image.Image):
        return [_native.from_buffer(np.atleast_3d(np.asarray(each))) for each in images]
    is_gpu = device.type == "cuda"
    stream = torch.cuda.current_stream(device).cuda_stream if is_gpu else LEGACY_DEFAULT
    blocks = [images] if isinstance(images, torch.Tensor) else [each[None] for each in images]
    batches = [
        import_array(block.to(device).movedim(1, -1).contiguous(), stream).split()
        for block in blocks
    ]
    if is_gpu:
        _native.wait_for_stream(device.index, stream)
    return [batch.sample(i) for batch in batches for i in range(len(batch))]


class _Segment:
    """The first `count` of the steps, which are all that can be translated for that form."""

    def __init__(
        self, steps: Sequence[Any], form: Form, num_threads: int, device: torch.device
    ) -> None:
        self._form, self._device = form, device
        image, self.count, _ = trial(steps, form)
        self._steps = steps[: self.count]
        self.is_random = any(map(is_random, self._steps))
        self._gives_tensors = image.is_tensor
        if self.count:
            fed_on = "gpu" if device.type == "cuda" and form.kind is torch.Tensor else "cpu"
            self._graph = Graph(self, form.channels, num_threads, device.index, fed_on)

    def define(self, images: DataNode, channels: int) -> DataNode:
        image = chain(self._steps, Image(images, self._form.probe()))
        return (image.planar() if image.is_tensor else image).node

    def arguments(self, size: tuple[int, int]) -> dict[str, _native.Tensor]:
        return {}

    def run(self, images: Images, keys: list[int]) -> Images:
        samples = [
            inputs.Sample(
                each.view_as(each.shape, each.dtype, "HWC"),
                self._form.channels,
                (each.shape[0], each.shape[1]),
            )
            for each in _interleaved(images, self._device)
        ]
        try:
            results = self._graph.run(samples, keys)
        except (CudaError, OutOfMemoryError):
            raise
        except Error as error:
            raise BadValueError(inputs.without_graph_details(error)) from None
        if self._gives_tensors:
            return results
        return [to_pillow(each.cpu().numpy()) for each in results]


class Chain:
    """Without a `seed`, it draws from PyTorch's generator, and several threads may call it."""

    def __init__(
        self, steps: Sequence[Any], device: torch.device, seed: int | None, num_threads: int | None
    ) -> None:
        self._steps, self._device, self._num_threads = steps, device, num_threads
        self._seed, self._num_draws = seed, 0
        # By process too, since a forked one has none of its parent's threads.
        self._segments: dict[tuple[Any, ...], _Segment] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_segments": {}}

    def __call__(self, image: Any) -> Any:
        """Takes a Pillow image, or a tensor of shape (..., C, H, W)."""
        check_image(image)
        device = device_for(self._device, image)
        if isinstance(image, PIL.Image.Image):
            return moved(self._run([image], device)[0], device)
        leading = image.shape[:-3]
        if not 0 < leading.numel() <= MOST_IMAGES or image.numel() == 0:
            raise BadValueError(
                f"a call takes from 1 to {MOST_IMAGES} images with pixels, got {tuple(image.shape)}"
            )
        results = self._run(image.as_subclass(torch.Tensor).reshape(-1, *image.shape[-3:]), device)
        if not isinstance(results, torch.Tensor):
            if not leading or not isinstance(results[0], torch.Tensor):
                return moved(results[0], device) if len(results) == 1 else results
            if len({each.shape for each in results}) > 1:
                raise BadValueError("the images of the batch have come out in different shapes")
            results = torch.stack(results)
        return results.reshape(*leading, *results.shape[1:]).to(device)

    def _run(self, images: Images, device: torch.device) -> Images:
        done = 0
        while done < len(self._steps):
            form = _form_of(images)
            segment = form and self._segment(done, form, device)
            if segment and segment.count:
                images = segment.run(images, self._draw(len(images)) if segment.is_random else [])
                done += segment.count
            else:
                images = self._call_original(self._steps[done], images, device)
                done += 1
        return images

    def _segment(self, start: int, form: Form, device: torch.device) -> _Segment:
        key = os.getpid(), start, form, device
        if key not in self._segments:
            threads = self._num_threads or available_cores()
            self._segments.setdefault(key, _Segment(self._steps[start:], form, threads, device))
        return self._segments[key]

    def _draw(self, count: int) -> list[int]:
        if self._seed is None:
            return draw_keys(count)
        first, self._num_draws = self._num_draws, self._num_draws + count
        return [_native.mix_seed(self._seed, first + i) >> 1 for i in range(count)]

    def _call_original(self, step: Any, images: Images, device: torch.device) -> list[Any]:
        images = moved(images, device)
        if self._seed is None or not is_random(step):
            return [step(moved(each, device)) for each in images]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self._draw(1)[0])
            return [step(moved(each, device)) for each in images]
