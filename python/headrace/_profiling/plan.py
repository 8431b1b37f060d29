"""A built pipeline's graph as it runs. Edges and tasks go by their numbers."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from .. import _native
from .._base.text import plain
from .._graph.scope import LibraryCall

# The schemas of two operators that the graph inserts.
DOWNLOAD, PACK = "copy to the host", "pipeline output"

_BRANCHING = {"_conditional__Split": "split", "_conditional__Merge": "merge"}


class Node(NamedTuple):
    name: str
    is_named: bool  # by the user
    schema: str
    function: str  # such as "fn.resize"; may be empty
    device: str
    role: str  # "input", "reader", "decoder", "transfer" or "operator"
    inputs: list[int]
    argument_inputs: dict[str, int]
    outputs: list[int]
    switches: dict[str, bool | str]  # the arguments that are one flag or one word
    file: str
    line: int
    code: str
    order: int  # as `Plan.nodes` gives them
    call: LibraryCall | None  # that added it

    @property
    def title(self) -> str:
        function = _BRANCHING.get(self.schema) or self.function or self.schema
        return plain(f'{function} "{self.name}"' if self.is_named else function)

    @property
    def step(self) -> LibraryCall | int:
        """What the user wrote: equal for all the operators of one library call."""
        return self.call or self.order

    @property
    def step_title(self) -> str:
        return plain(self.call.title) if self.call else self.title

    @property
    def place(self) -> str:
        has_place = self.file and (self.call is None or self.call.has_place)
        return plain(f"{os.path.basename(self.file)}:{self.line}") if has_place else ""

    @property
    def mention(self) -> str:
        return f"{self.step_title} ({self.place})" if self.place else self.step_title

    @property
    def reads(self) -> list[int]:
        return [*self.inputs, *self.argument_inputs.values()]

    @property
    def only_moves(self) -> bool:
        return self.role == "transfer" or self.schema in _BRANCHING

    @property
    def is_python(self) -> bool:
        return self.schema == "PythonFunction"


class Task(NamedTuple):
    nodes: list[Node]  # several, if they are fused
    why_not_fused: str  # with the operator before, where that could be fused


class Stage(NamedTuple):
    kind: str  # "samples", "host" or "gpu"
    is_ordered: bool
    tasks: list[int]  # one that goes from the host to the GPU is in two stages


class Edge(NamedTuple):
    is_on_gpu: bool

    # As far as they are known at the build.
    dtype: int | None
    rank: int | None
    layout: str | None


def _complete(nodes: list[dict[str, Any]], calls: Mapping[str, LibraryCall]) -> None:
    """A transfer that the build has inserted belongs to the call that first needs it."""
    needed_by: dict[int, LibraryCall | None] = {}
    for order, node in reversed(list(enumerate(nodes))):
        is_transfer = node["role"] == "transfer"
        call = needed_by.get(node["outputs"][0]) if is_transfer else calls.get(node["name"])
        node.update(order=order, call=call)
        needed_by.update(dict.fromkeys([*node["inputs"], *node["argument_inputs"].values()], call))


class Plan(NamedTuple):
    tasks: list[Task]
    stages: list[Stage]
    edges: list[Edge]
    outputs: list[int]
    batch_size: int
    num_threads: int
    depth: int
    device_id: int  # -1 without a GPU

    @staticmethod
    def of(native: _native.Pipeline, calls: Mapping[str, LibraryCall] | None = None) -> Plan:
        fields = _native.plan_of(native)
        _complete([node for task in fields["tasks"] for node in task["nodes"]], calls or {})
        fields["tasks"] = [
            Task([Node(**node) for node in task["nodes"]], task["why_not_fused"])
            for task in fields["tasks"]
        ]
        fields["stages"] = [Stage(**stage) for stage in fields["stages"]]
        fields["edges"] = [Edge(**edge) for edge in fields["edges"]]
        return Plan(**fields)

    def nodes(self) -> Iterator[Node]:
        """Producers come before consumers."""
        return (node for task in self.tasks for node in task.nodes)

    def producers(self) -> dict[int, Node]:
        return {edge: node for node in self.nodes() for edge in node.outputs}

    def results(self, nodes: Collection[Node]) -> list[int]:
        """The outputs of these nodes. For a library call, only those that something else reads."""
        edges = [edge for node in nodes for edge in node.outputs]
        if not any(node.call for node in nodes):
            return edges
        own = {node.order for node in nodes}
        read = {edge for node in self.nodes() if node.order not in own for edge in node.reads}
        return [edge for edge in edges if edge in read or edge in self.outputs]

    def stage_title(self, stage: Stage) -> str:
        if self.tasks[stage.tasks[0]].nodes[0].is_python:
            return "Python, one batch at a time"
        where = f"GPU {self.device_id}" if stage.kind == "gpu" else "CPU"
        if stage.is_ordered:
            return f"{where}, one batch at a time"
        return f"{where}, sample by sample" if stage.kind == "samples" else f"{where}, whole batch"
