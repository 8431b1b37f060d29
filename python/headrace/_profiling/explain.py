"""A plan in words."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from .._base.text import counted
from .plan import PACK, Plan, Stage, Task
from .tables import listed, table


def explain(plan: Plan, misses: Sequence[str]) -> list[RenderableType]:
    rows = _Rows(plan)
    inputs = [task for task in plan.tasks if task.nodes[0].role == "input"]
    if inputs:
        rows.add_heading("Inputs")
        for task in inputs:
            rows.add_task(task)
    for number, stage in enumerate(plan.stages, 1):
        rows.add_heading(f"Stage {number}: {plan.stage_title(stage)}")
        for task in (plan.tasks[i] for i in stage.tasks):
            rows.add_step(task, stage)

    settings = (
        f"Batches of {plan.batch_size:,}, {counted(plan.num_threads, 'thread')}, "
        f"prefetch depth {plan.depth}"
    )
    outputs = ", ".join(
        f"{rows.names[edge]} on the {'GPU' if plan.edges[edge].is_on_gpu else 'CPU'}"
        for edge in plan.outputs
    )
    return [
        Text(settings),
        Text(),
        rows.table,
        Text(),
        Text.assemble(("Outputs: ", "bold"), outputs),
        *(listed("Off the fast path", misses) or [Text("Nothing misses a fast path.", "green")]),
    ]


class _Rows:
    """A line for each operator. Values are numbered as they appear: %1, %2..."""

    def __init__(self, plan: Plan) -> None:
        self.table: Table = table(["step", "note", "place"], show_header=False)
        self.names: dict[int, str] = {}
        self._count = 0

    def add_heading(self, heading: str) -> None:
        self.table.add_row(Text(heading, style="bold"))

    def add_step(self, task: Task, stage: Stage) -> None:
        first = task.nodes[0]
        if first.schema == PACK:  # it does nothing as a rule
            self.names[first.outputs[0]] = self.names[first.inputs[0]]
        elif first.device == "mixed" and stage.kind == "samples":
            what = "the header is read" if first.role == "decoder" else "put in pinned memory"
            step = f"  prepare {self.names[first.inputs[0]]} for {first.title}"
            self._add(step, what, first.place)
        else:
            self.add_task(task)

    def add_task(self, task: Task) -> None:
        for position, node in enumerate(task.nodes):
            reads = [self.names[edge] for edge in node.inputs]
            reads += (f"{key}={self.names[edge]}" for key, edge in node.argument_inputs.items())
            for edge in node.outputs:
                self._count += 1
                self.names[edge] = f"%{self._count}"
            results = ", ".join(self.names[edge] for edge in node.outputs)
            step = f"  {results}{' = ' if results else ''}{node.title}({', '.join(reads)})"
            note = "transfer" if node.role == "transfer" else ""
            if len(task.nodes) > 1:
                note = f"fused {position + 1}/{len(task.nodes)}"
            self._add(step, note, node.place)

    def _add(self, step: str, note: str, place: str) -> None:
        self.table.add_row(Text(step), Text(note, style="cyan"), Text(place, style="dim"))
