"""One run of a pipeline's function."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from ... import _native
from ..._base.arrays import import_batch
from ..._base.origin import user_stack
from ..._base.streams import LEGACY_DEFAULT
from ..._eager import cache
from ..._eager.call import Call, Resources, build, execute, is_reader
from ..._eager.evaluation import Evaluation, Value
from ..._eager.reader import Reader
from ..._graph.op_node import Edge, OpNode
from ...errors import BadValueError, Error
from ...tensors._batch import TensorList, wrap_output
from . import special
from .inputs import Inputs


class Progress:
    """What lasts from run to run. Operators with state are known by their place in the code."""

    def __init__(self, resources: Resources, batch_size: int, seed: int) -> None:
        self.resources = resources
        self.batch_size = batch_size
        self.seed = seed
        self.samples_done = 0
        self.inputs = Inputs(batch_size)
        self.readers: dict[Hashable, Reader] = {}
        self.reader_meta: dict[str, dict[str, Any]] = {}  # by name; plugins may have some too
        self.classes: dict[str, dict[int, str]] = {}  # of those readers that name any
        # Each after the identity of its calls.
        self.plugins: dict[Hashable, tuple[Hashable, _native.EagerPipeline]] = {}


def _is_batch(value: Any) -> bool:
    """As on DALI, a list of arrays is a batch here, and one array is a constant."""
    if isinstance(value, list):
        return bool(value) and all(
            (hasattr(item, "__dlpack__") or hasattr(item, "__cuda_array_interface__"))
            and not _is_batch(item)
            for item in value
        )
    return isinstance(getattr(value, "_handle", None), _native.Batch)


class Run(Evaluation):
    def __init__(self, progress: Progress) -> None:
        fed_size = progress.inputs.fetch_known()
        super().__init__(progress.resources, fed_size or progress.batch_size)
        self._progress = progress
        self._is_size_settled = fed_size is not None
        self._visits: Counter[Hashable] = Counter()
        self._seeds = _native.SeedSequence(progress.seed)

    def data_of(self, node: Edge) -> TensorList[Any]:
        seen = node if self.graph.branch is None else self.graph.branch.take(node)
        return wrap_output(self.value_of(seen).at(self._positions_of(seen)), node.device == "gpu")

    def _positions_of(self, node: Edge) -> Sequence[int]:
        return self.value_of(node).positions[: self.size]

    def adopt(self, value: Any) -> Any:
        if not _is_batch(value):
            return value
        batch = import_batch(value, LEGACY_DEFAULT)
        if batch.gpu_id is not None:
            _native.wait_for_stream(batch.gpu_id, LEGACY_DEFAULT)
        witness = self.graph.branch.witness() if self.graph.branch else None
        positions = range(self.size) if witness is None else self._positions_of(witness)
        if self.graph.branch and len(batch) == len(positions):
            node = self.node_of(batch, positions)
            self.graph.branch.adopt([node])
            return node
        self._settle_size(len(batch), "a batch given to an operator")
        return self.node_of(batch, range(self.size))

    def inputs_added(self, ops: Sequence[OpNode]) -> None:
        batches = self._progress.inputs.take(self._site(ops[0]), ops)
        for op, batch in zip(ops, batches, strict=False):
            self._settle_size(len(batch), f'external source "{op.name}"')
            call = self.prepare(op)[0]._replace(inputs=[batch])
            self.store(op, [Value(cache.run(call, self.resources)[0], range(self.size))])

    def _settle_size(self, size: int, subject: str) -> None:
        most = self._progress.batch_size
        if not 1 <= size <= most:
            raise BadValueError(f"{subject} must have from 1 to {most} samples, got {size}")
        if self._is_size_settled and size != self.size:
            raise BadValueError(
                f"{subject} has {size} samples, but this run's batches have {self.size}; "
                "a short batch must come before any reader"
            )
        self.size, self._is_size_settled = size, True

    def _site(self, op: OpNode) -> Hashable:
        place = (op.schema.name, *(frame[:2] for frame in user_stack()))
        self._visits[place] += 1
        return (place, self._visits[place]) if op.evaluation else op.serial_number

    def evaluate(self, op: OpNode) -> list[Value]:
        if op.schema.name == "_conditional__Merge":
            return [special.merge([self.value_of(node) for node in op.inputs[:2]])]
        call, positions = self.prepare(op)
        if op.schema.is_random and (seed := self._seeds.next(op.spec)) is not None:
            call = call.with_seed(seed)
        if not positions:
            return [Value(_native.Batch.of([]), positions)] * len(op.outputs)
        if op.schema.name == "_conditional__Split":
            return special.split(call, positions, self.resources)
        return [Value(batch, positions) for batch in self._run(call, op, positions)]

    def _run(self, call: Call, op: OpNode, positions: Sequence[int]) -> list[_native.Batch]:
        if call.schema.name == "PythonFunction":
            function = self.graph.functions[call.constants["function_id"][0]]
            return special.call_function(function, call, self.resources)
        if not call.schema.is_built_in:
            return execute(self._plugin(call, op), call)
        if is_reader(call.schema):
            self._is_size_settled = True
            return self._reader(call, op).read(call.size)
        done = self._progress.samples_done
        keys = [done + position for position in positions] if call.schema.is_random else []
        return cache.run(call, self.resources, keys)

    def _reader(self, call: Call, op: OpNode) -> Reader:
        readers, site = self._progress.readers, self._site(op)
        if site not in readers:
            whole = call._replace(size=self._progress.batch_size)
            readers[site] = Reader(whole, self.resources)
            self._progress.reader_meta[op.name] = readers[site].meta
            if classes := readers[site].classes():
                self._progress.classes[op.name] = classes
        reader = readers[site]
        first, now = reader.call.constants, call.constants
        derived = {"seed"} if "seed" not in op.arguments else set()
        for name in sorted((first.keys() | now.keys()) - derived):
            if first.get(name) != now.get(name):
                raise Error(
                    f"{call.display_name}: argument `{name}` differs from the first run's, but a "
                    "reader lasts for all runs; make the value outside the pipeline's function"
                )
        return reader

    def _plugin(self, call: Call, op: OpNode) -> _native.EagerPipeline:
        plugins, site = self._progress.plugins, self._site(op)
        identity = call.identity(self.resources)
        if site not in plugins or plugins[site][0] != identity:
            plugins[site] = (identity, build(call, self.resources, self._progress.batch_size))
            for meta in plugins[site][1].readers().values():
                self._progress.reader_meta[op.name] = meta
        return plugins[site][1]
