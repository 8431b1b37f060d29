"""A transform of torchvision or timm, as a processor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import PIL.Image
import torch

from .. import _native, fn
from .._graph.node import DataNode
from .._transforms.containers import chain
from .._transforms.conversions import CONVERSIONS
from .._transforms.forms import Form
from .._transforms.image import Image, UnsupportedError
from .._transforms.table import label_of, name_of, steps_of, translate
from ..errors import BadValueError
from ..pipeline import Pipeline
from .inputs import CHANNEL_COUNTS, Sample

# Like the originals, these leave PyTorch's random numbers alone.
_DETERMINISTIC = {
    *CONVERSIONS,
    *("Resize", "CenterCrop", "Pad", "Grayscale", "RGB", "ImageClassification"),
    *("timm.CenterCropOrPad", "timm.TrimBorder"),
}


def is_random(step: Any) -> bool:
    return name_of(step) not in _DETERMINISTIC


def trial(steps: Sequence[Any], form: Form) -> tuple[Image, int, str]:
    """The image after the steps that can be translated, their number, and why not the next."""
    with Pipeline(1, 1):
        image = Image(fn.external_source(name="images"), form.probe())
        for count, step in enumerate(steps):
            try:
                image = translate(step, image)
            except UnsupportedError as error:
                return image, count, str(error)
    return image, len(steps), ""


class TransformTranslation:
    def __init__(self, transform: Any) -> None:
        self.original = transform
        self._steps = list(steps_of(transform))
        self.is_random = any(map(is_random, self._steps))
        obstacles = {kind: self._obstacle(Form(kind)) for kind in (PIL.Image.Image, torch.Tensor)}
        # Some chains are written for tensors, such as `decode_image` gives.
        self._kind = next((kind for kind, found in obstacles.items() if found is None), None)
        if self._kind is None:
            raise BadValueError(max(filter(None, obstacles.values()), key=lambda it: it[0])[1])
        self._takes_gray = self._obstacle(Form(self._kind, 1)) is None

    def _obstacle(self, form: Form) -> tuple[int, str] | None:
        """How many steps can be translated, and why not the next."""
        image, count, obstacle = trial(self._steps, form)
        if obstacle:
            label = label_of(self._steps[count])
            return count, f"step {count} ({label}) is not supported: {obstacle}"
        if not image.is_tensor:
            return len(self._steps), "the transform gives no tensor; end it with `ToTensor()`"
        return None

    def convert(self, image: Any) -> Any:
        if isinstance(image, PIL.Image.Image):
            image = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
        elif isinstance(image, torch.Tensor):
            image = image.movedim(0, -1).numpy() if image.ndim == 3 else image.numpy()
        pixels = np.atleast_3d(image)
        if pixels.shape[2] not in CHANNEL_COUNTS:
            raise BadValueError(
                f"it has {pixels.shape[2]} channels; an array must be in HWC and a tensor in CHW, "
                "with one, three or four"
            )
        if pixels.shape[2] == 1 and not self._takes_gray:
            return pixels.repeat(3, axis=2)
        return pixels[..., :3]

    def define(self, images: DataNode, channels: int) -> DataNode:
        image = Image(images, Form(self._kind, channels).probe())
        return chain(self._steps, image).planar().node

    def arguments(self, size: tuple[int, int]) -> dict[str, _native.Tensor]:
        return {}

    def result(self, outputs: Any, samples: list[Sample]) -> Any:
        return outputs
