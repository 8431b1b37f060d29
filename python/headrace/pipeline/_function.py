"""A graph that is called like a function, by any thread."""

from collections.abc import Mapping, Sequence

from .. import _native
from .._base.origin import pass_on_warnings
from .._graph.node import DataNode
from ._definition import Parts, make_definition
from ._pipeline import Pipeline


class CallableGraph:
    def __init__(self, pipeline: Pipeline, output: DataNode) -> None:
        """Takes the graph and the options of a pipeline that has not been built."""
        parts = Parts.of(pipeline._headrace.graph, [output], [])
        self._input_names = list(parts.feeders)
        self.native = _native.EagerPipeline(make_definition(pipeline._headrace.options, parts))

    def __call__(
        self, samples: Sequence[Mapping[str, _native.Tensor]], keys: Sequence[int] = ()
    ) -> _native.Batch:
        """Each sample has a value for each external source, by name."""
        inputs = [_native.Batch.of([each[name] for each in samples]) for name in self._input_names]
        (output,) = self.native.run(inputs, len(samples), keys)
        pass_on_warnings()
        return output
