"""Finds the boxes, labels and mask that belong to an image.

Images and boxes pass through different operators, so in between they may rightly disagree. They
are put together only where they must agree: straight after reading, and in the outputs.
"""

from collections.abc import Iterable

from ..._base.display import pixels
from ..._base.display.figures import Boxes
from ..._base.display.values import Kind, Value
from ..._profiling.plan import Node, Plan
from .previewer import CapturedSample


class Annotations:
    """Of one sample."""

    def __init__(self, plan: Plan, captured: CapturedSample) -> None:
        self._plan, self._captured = plan, captured
        self._producers = plan.producers()

    def boxes(self, edge: int) -> Boxes | None:
        value = self._captured[edge]
        if value is None or value.kind is not Kind.BOXES:
            return None
        return Boxes.of(value, self._has_corners(edge), self._labels(edge, len(value.array)))

    def boxes_as_read(self, node: Node) -> Boxes | None:
        """For the output of a decoder of whole images."""
        if node.role != "decoder" or not node.schema.endswith(("Image", "ImageDecoder")):
            return None
        origin = self._producers[node.inputs[0]]
        return self._first_boxes(origin.outputs) if origin.role == "reader" else None

    def final_boxes(self) -> Boxes | None:
        """An output or, where those are encoded as anchors, what went into the encoder."""
        encoders = (node for node in self._plan.nodes() if node.schema == "BoxEncoder")
        return self._first_boxes([*(node.inputs[0] for node in encoders), *self._plan.outputs])

    def final_mask(self, image: Value) -> Value | None:
        for mask in filter(None, (self._captured[edge] for edge in self._plan.outputs)):
            if (
                mask.kind is Kind.IMAGE
                and mask.is_mask
                and pixels.extent(mask) == pixels.extent(image)
            ):
                return mask
        return None

    def _first_boxes(self, edges: Iterable[int]) -> Boxes | None:
        return next((boxes for boxes in map(self.boxes, edges) if boxes is not None), None)

    def _upstream(self, edge: int) -> Iterable[Node]:
        """The operators that the boxes on an edge came through, the last one first."""
        node: Node | None = self._producers[edge]
        while node is not None:
            yield node
            inputs = (self._captured[i] for i in node.inputs)
            carriers = [
                i
                for i, value in zip(node.inputs, inputs, strict=True)
                if value is not None and value.kind is Kind.BOXES
            ]
            node = self._producers[carriers[0]] if carriers else None

    def _has_corners(self, edge: int) -> bool | None:
        for node in self._upstream(edge):
            if node.switches.get("bbox_layout"):
                return "X" in str(node.switches["bbox_layout"])
            if "ltrb" in node.switches or node.schema == "readers__COCO":
                return bool(node.switches.get("ltrb", False))
        return None

    def _labels(self, edge: int, count: int) -> list[int]:
        """Whole numbers, one for each box, that were made along with the boxes."""
        for node in self._upstream(edge):
            for value in filter(None, (self._captured[i] for i in node.outputs)):
                if value.array.dtype.kind in "iu" and value.array.shape in ((count,), (count, 1)):
                    return [int(label) for label in value.array.flat]
        return []
