"""A translation's graph for one kind of input, which any thread may call."""

from collections.abc import Sequence
from typing import Any

import torch

from .. import fn
from ..pipeline import Pipeline
from ..pipeline._function import CallableGraph
from ..tensors._batch import wrap_output
from ..tensors._torch import Receiver
from .inputs import ENCODED, Sample
from .translation import GraphDefinition

MOST_IMAGES = 1 << 16


def draw_keys(count: int) -> list[int]:
    """For `Graph.run`, from PyTorch's generator."""
    keys: list[int] = torch.empty(count, dtype=torch.int64, device="cpu").random_().tolist()
    return keys


class Graph:
    def __init__(
        self,
        translation: GraphDefinition,
        channels: int,
        num_threads: int,
        gpu_id: int | None,
        input_device: str = "cpu",
    ) -> None:
        self._translation, self._on_gpu = translation, gpu_id is not None
        with Pipeline(MOST_IMAGES, num_threads, gpu_id, seed=0) as pipeline:
            images = fn.external_source(name="images", device=input_device, no_copy=True)
            if channels == ENCODED:
                backend = "mixed" if self._on_gpu else "cpu"
                images = fn.experimental.decoders.image(images, device=backend)
            elif self._on_gpu:
                images = images.gpu()
            output = translation.define(images, channels or 3)
        self._function = CallableGraph(pipeline, output)
        self._receiver = Receiver(self._function.native)

    def run(self, samples: Sequence[Sample], keys: Sequence[int]) -> Any:
        """Gives one tensor, or a list if the shapes differ."""
        arguments = self._translation.arguments
        rows = [{"images": sample.data, **arguments(sample.size)} for sample in samples]
        output = self._function(rows, keys)
        batch = wrap_output(output, self._on_gpu)
        return self._receiver.dense(batch) if output.is_uniform else self._receiver.ragged(batch)
