"""What a processor needs to know of the object that it stands in for."""

from typing import Any, Protocol

from .. import _native
from .._graph.node import DataNode
from .inputs import Sample


class GraphDefinition(Protocol):
    def define(self, images: DataNode, channels: int) -> DataNode:
        """The graph. It may add external sources, which `arguments` then feeds."""

    def arguments(self, size: tuple[int, int]) -> dict[str, _native.Tensor]:
        """For an image of that height and width, by the name of the source."""


class Translation(GraphDefinition, Protocol):
    original: Any
    is_random: bool

    def convert(self, image: Any) -> Any:
        """From a Pillow image or an array to bytes in HWC, with channels that `define` takes."""

    def result(self, outputs: Any, samples: list[Sample]) -> Any:
        """`outputs` is one tensor, or a list if the shapes differ."""
