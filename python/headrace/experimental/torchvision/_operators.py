"""The classes. Each holds the torchvision transforms that it stands for."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torchvision.transforms import v2

from ... import _native
from ..._base.checks import optional_integer, positive_integer
from ..._base.missing import not_built
from ...errors import BadTypeError, BadValueError
from ._arguments import (
    InterpolationMode,
    checked_interpolation,
    checked_probability,
    checked_size,
    per_channel,
)
from ._chain import Chain
from ._devices import CPU, parse_device

Size = int | Sequence[int]
Range = float | Sequence[float]

# Arguments of `Pipeline` that only tune DALI's executor.
_PIPELINE_HINTS = frozenset(
    """bytes_per_sample concurrency default_cuda_stream_priority enable_conditionals
    enable_memory_stats exec_async exec_dynamic exec_pipelined max_streams prefetch_queue_depth
    set_affinity stream_policy""".split()  # noqa: SIM905
)


class Operator:
    """Takes a Pillow image, or a tensor of shape (..., C, H, W), alone or in a `Compose`."""

    def __init__(self, device: Any, *steps: Any, seed: int | None = None) -> None:
        self.device = device
        self._device = parse_device(device)
        self._steps = list(steps)
        seed = optional_integer("seed", seed, 64)
        self._seeds = [] if seed is None else [seed]
        self._num_threads: int | None = None

    def _include(self, op_list: Iterable[Any]) -> list[Any]:
        """Returns their steps, and takes over their seeds and their GPU."""
        steps = []
        for op in op_list:
            if not callable(op):
                raise BadTypeError(f"`op_list` must have transforms, and has {op!r:.80}")
            if not isinstance(op, Operator):
                steps.append(op)
                continue
            steps += op._steps
            self._seeds += op._seeds
            if self._device == CPU:
                self.device, self._device = op.device, op._device
        return steps

    @functools.cached_property
    def _chain(self) -> Chain:
        seed = functools.reduce(_native.mix_seed, self._seeds, 0) if self._seeds else None
        return Chain(self._steps, self._device, seed, self._num_threads)

    def __call__(self, data_input: Any) -> Any:
        return self._chain(data_input)

    def __repr__(self) -> str:
        return f"{type(self).__name__}[{self.device}]({', '.join(map(repr, self._steps))})"


class Compose(Operator):
    """Applies transforms in order, in one graph where it can. If one is for the GPU, all run there.

    Each image of a batch gets random parameters of its own.

    Args:
        op_list: Transforms of this module or of torchvision, or any functions of one image.
        batch_size: A tuning hint of DALI's. A call may have any number of images.
        num_threads: The native threads. By default, one for each core.
        dali_pipeline_kwargs: `seed`, `device_id`, and the tuning hints of `Pipeline`. Without a
            seed, `torch.manual_seed` decides the random numbers.
    """

    def __init__(
        self,
        op_list: Iterable[Any],
        batch_size: int | None = None,
        num_threads: int | None = None,
        **dali_pipeline_kwargs: Any,
    ) -> None:
        options = dali_pipeline_kwargs
        if unknown := sorted(options.keys() - _PIPELINE_HINTS - {"seed", "device_id"}):
            raise BadTypeError(f"Compose takes no argument `{unknown[0]}`")
        super().__init__("cpu", seed=options.get("seed"))
        self.op_list = list(op_list)
        self._steps = self._include(self.op_list)
        if num_threads is not None:
            self._num_threads = positive_integer("num_threads", num_threads)
        gpu_id = optional_integer("device_id", options.get("device_id"))
        if gpu_id is not None and self._device != CPU:
            self._device = torch.device("cuda", gpu_id)


class RandomApply(Operator):
    """Applies all the transforms with probability `p`, and else none."""

    def __init__(self, op_list: Iterable[Any], p: float = 0.5, device: Any = "cpu") -> None:
        super().__init__(device)
        self._steps = [
            v2.RandomApply(self._include(op_list) or [v2.Identity()], checked_probability(p))
        ]


class Resize(Operator):
    """Resizes to (height, width) or, with one number, makes the shorter side that long."""

    def __init__(
        self,
        size: Size | None,
        interpolation: InterpolationMode | int = InterpolationMode.BILINEAR,
        max_size: int | None = None,
        antialias: bool | None = True,
        device: Any = "cpu",
    ) -> None:
        size = None if size is None else checked_size("size", size)
        if size is not None and max_size is not None:
            if np.size(size) > 1 or max_size < np.max(size):
                raise BadValueError(
                    f"`max_size` is {max_size}, so `size` must be one number up to that"
                )
            if max_size == np.max(size):  # torchvision refuses this form of the same thing
                size = None
        mode = checked_interpolation(interpolation)
        super().__init__(device, v2.Resize(size, mode, max_size, antialias))


class CenterCrop(Operator):
    """Crops the centre. An image that is too small is padded with zeros."""

    def __init__(self, size: Size, device: Any = "cpu") -> None:
        super().__init__(device, v2.CenterCrop(checked_size("size", size)))


class RandomCrop(Operator):
    """Crops at a random place, after any padding."""

    def __init__(
        self,
        size: Size,
        padding: Size | None = None,
        pad_if_needed: bool = False,
        fill: Any = 0,
        padding_mode: str = "constant",
        device: Any = "cpu",
    ) -> None:
        size = checked_size("size", size)
        super().__init__(device, v2.RandomCrop(size, padding, pad_if_needed, fill, padding_mode))


class RandomResizedCrop(Operator):
    """Crops a window of random area and proportions, and resizes it."""

    def __init__(
        self,
        size: Size,
        scale: tuple[float, float] = (0.08, 1.0),
        ratio: tuple[float, float] = (3 / 4, 4 / 3),
        interpolation: InterpolationMode | int = InterpolationMode.BILINEAR,
        antialias: bool | None = True,
        device: Any = "cpu",
    ) -> None:
        size, mode = checked_size("size", size), checked_interpolation(interpolation)
        super().__init__(device, v2.RandomResizedCrop(size, scale, ratio, mode, antialias))


class Pad(Operator):
    """Pads all sides, or left and right and then top and bottom, or left, top, right and bottom."""

    def __init__(
        self, padding: Size, fill: Any = 0, padding_mode: str = "constant", device: Any = "cpu"
    ) -> None:
        super().__init__(device, v2.Pad(padding, fill, padding_mode))


class RandomHorizontalFlip(Operator):
    """Swaps left and right with probability `p`."""

    def __init__(self, p: float = 0.5, device: Any = "cpu") -> None:
        super().__init__(device, v2.RandomHorizontalFlip(checked_probability(p)))


class RandomVerticalFlip(Operator):
    """Swaps top and bottom with probability `p`."""

    def __init__(self, p: float = 0.5, device: Any = "cpu") -> None:
        super().__init__(device, v2.RandomVerticalFlip(checked_probability(p)))


class ColorJitter(Operator):
    """Changes brightness, contrast, saturation and hue by random amounts, in a random order."""

    def __init__(
        self,
        brightness: Range | None = 0.0,
        contrast: Range | None = 0.0,
        saturation: Range | None = 0.0,
        hue: Range | None = 0.0,
        device: Any = "cpu",
    ) -> None:
        super().__init__(device, v2.ColorJitter(brightness, contrast, saturation, hue))


class Grayscale(Operator):
    """Makes an image gray, with one channel or three equal ones."""

    def __init__(self, num_output_channels: int = 1, device: Any = "cpu") -> None:
        if num_output_channels not in (1, 3):
            raise BadValueError(f"`num_output_channels` must be 1 or 3, not {num_output_channels}")
        super().__init__(device, v2.Grayscale(num_output_channels))


class RandomGrayscale(Operator):
    """Makes an image gray with probability `p`. It keeps its number of channels."""

    def __init__(self, p: float = 0.1, device: Any = "cpu") -> None:
        super().__init__(device, v2.RandomGrayscale(checked_probability(p)))


class GaussianBlur(Operator):
    """Blurs, with a `sigma` that is drawn from a range. A `seed` also seeds its `Compose`."""

    def __init__(
        self, kernel_size: Size, sigma: Range = (0.1, 2.0), device: Any = "cpu", seed: int = -1
    ) -> None:
        super().__init__(device, v2.GaussianBlur(kernel_size, sigma), seed=seed)


class Normalize(Operator):
    """Gives (image - mean) / std as a float32 tensor. Bytes are not scaled: they go up to 255."""

    def __init__(
        self,
        mean: Sequence[float],
        std: Sequence[float],
        inplace: bool = False,
        device: Any = "cpu",
    ) -> None:
        if inplace:
            raise not_built("`inplace` for experimental.torchvision")
        normalize = v2.Normalize(per_channel("mean", mean), per_channel("std", std))
        if 0 in normalize.std:
            raise BadValueError(f"`std` must not have a zero: {normalize.std}")
        super().__init__(device, v2.PILToTensor(), v2.ToDtype(torch.float32), normalize)


class PILToTensor(Operator):
    """Turns a Pillow image into a tensor in CHW, without scaling it."""

    def __init__(self, device: Any = "cpu") -> None:
        super().__init__(device, v2.PILToTensor())


class ToPureTensor(Operator):
    """Gives a plain tensor in CHW. Unlike torchvision's, it also converts a Pillow image."""

    def __init__(self, device: Any = "cpu") -> None:
        super().__init__(device, v2.PILToTensor(), v2.ToPureTensor())


class ToPILImage(Operator):
    """Gives a Pillow image, or a list of them for a batch of several."""

    def __init__(self, device: Any = "cpu") -> None:
        super().__init__(device, v2.ToPILImage())
