"""An image on its way through a translated chain of transforms."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import PIL.Image
import torch

from .. import fn
from .._base.enums import DALIDataType
from .._graph.node import DataNode

LEVELS = 256
DTYPES = {
    torch.uint8: DALIDataType.UINT8,
    torch.float16: DALIDataType.FLOAT16,
    torch.float32: DALIDataType.FLOAT,
}


class UnsupportedError(Exception):
    """Says why a transform must run in Python, and what to change."""


def levels_of(probe: Any) -> torch.Tensor:
    """What each byte has become, with a row for each channel."""
    if isinstance(probe, torch.Tensor):
        return probe.as_subclass(torch.Tensor).reshape(-1, LEVELS)
    return torch.from_numpy(np.array(probe)).reshape(LEVELS, -1).T


def ramp(channels: int) -> Any:
    """One row of pixels, with every level."""
    return np.arange(LEVELS, dtype=np.uint8).repeat(channels).reshape(1, LEVELS, channels)


def to_pillow(pixels: Any) -> PIL.Image.Image:
    return PIL.Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


@dataclass(frozen=True)
class Image:
    """`node` stays bytes in HWC for as long as it can.

    Conversions and normalisation are only applied to `probe`, by the user's own objects. That is a
    `ramp`, so it has the type that the original would hold here, and each level's exact value.
    """

    node: DataNode
    probe: Any
    is_planar: bool = False  # the node has those values, in CHW

    @property
    def channels(self) -> int:
        return len(levels_of(self.probe))

    @property
    def is_tensor(self) -> bool:
        return isinstance(self.probe, torch.Tensor)

    @property
    def is_plain(self) -> bool:
        """Whether the original would hold the node's bytes."""
        levels = levels_of(self.probe)
        is_ramp = levels.dtype == torch.uint8 and bool((levels == torch.arange(LEVELS)).all())
        return is_ramp and not self.is_planar

    def with_node(self, node: DataNode) -> "Image":
        return replace(self, node=node)

    def with_channels(self, node: DataNode, channels: int) -> "Image":
        if not self.is_tensor:
            return Image(node, to_pillow(ramp(channels)))
        planes = torch.from_numpy(ramp(channels)).permute(2, 0, 1)
        return Image(node, planes.as_subclass(type(self.probe)))

    def pixels(self) -> DataNode:
        """For a transform that only moves pixels, and so can come before the conversions."""
        if isinstance(self.probe, np.ndarray):
            raise UnsupportedError("it gets a NumPy array; put `ToPILImage()` before it")
        if self.is_planar:
            raise UnsupportedError("it comes after the erasing; move it before that")
        return self.node

    def bytes(self) -> DataNode:
        """For a transform that computes with them."""
        node = self.pixels()
        if not self.is_plain:
            raise UnsupportedError("it gets floats; move it before `ToTensor` or `ToDtype`")
        return node

    def planar(self) -> "Image":
        if self.is_planar:
            return self
        levels = levels_of(self.probe)
        values = levels.flatten().tolist()
        node = fn.lookup_planes(self.node, values=values, dtype=DTYPES[levels.dtype])
        return Image(node, self.probe, is_planar=True)

    def is_like(self, other: "Image") -> bool:
        mine, others = levels_of(self.probe), levels_of(other.probe)
        return (
            (type(self.probe), self.is_planar) == (type(other.probe), other.is_planar)
            and mine.dtype == others.dtype
            and torch.equal(mine, others)
        )
