"""A plan in Graphviz's language."""

from collections.abc import Iterator

from .._base.text import plain
from .plan import PACK, Node, Plan

_COLORS = {"cpu": "#cfe2ff", "mixed": "#ffe2b8", "gpu": "#c9ecc9"}


def _label(*lines: str) -> str:
    """Graphviz reads backslashes and HTML's entities in a label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return 'label="' + "\\n".join(line.translate(escapes) for line in lines if line) + '"'


def as_dot(plan: Plan, show_tensors: bool, use_colors: bool) -> str:
    body = "".join(f"  {line}\n" for line in _statements(plan, show_tensors, use_colors))
    return f"digraph pipeline {{\n{body}}}\n"


def _statements(plan: Plan, show_tensors: bool, use_colors: bool) -> Iterator[str]:
    yield 'node [shape=box, style="rounded,filled", fillcolor=white, fontname="sans-serif"];'
    yield 'edge [fontname="sans-serif", fontsize=10];'
    starts: dict[int, str] = {}  # where the arrows of each edge start
    for number, task in enumerate(plan.tasks):
        if task.nodes[0].schema == PACK:
            starts[task.nodes[0].outputs[0]] = starts[task.nodes[0].inputs[0]]
            continue
        names = [f"op{number}_{i}" for i in range(len(task.nodes))]
        for name, node in zip(names, task.nodes, strict=True):
            color = f', fillcolor="{_COLORS[node.device]}"' if use_colors else ""
            yield f"{name} [{_label(node.title, f'{node.device} {node.place}'.strip())}{color}];"
            yield from (f"{starts[edge]} -> {name};" for edge in node.inputs)
            for argument, edge in node.argument_inputs.items():
                yield f"{starts[edge]} -> {name} [style=dashed, {_label(plain(argument))}];"
            for i, edge in enumerate(node.outputs):
                starts[edge] = f"tensor{edge}" if show_tensors else name
                if show_tensors:
                    yield f"tensor{edge} [shape=ellipse, {_tensor_label(plan, node, i)}];"
                    yield f"{name} -> tensor{edge};"
        if len(names) > 1:
            members = "; ".join(names)
            yield f'subgraph cluster{number} {{ label="fused"; style=dashed; {members}; }}'
    for i, edge in enumerate(plan.outputs):
        yield f'output{i} [shape=plaintext, label="output {i}"];'
        yield f"{starts[edge]} -> output{i};"


def _tensor_label(plan: Plan, node: Node, i: int) -> str:
    name = plain(node.name) + (f"[{i}]" if len(node.outputs) > 1 else "")
    return _label(name, "gpu" if plan.edges[node.outputs[i]].is_on_gpu else "cpu")
