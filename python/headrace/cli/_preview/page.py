"""The page of a preview: a row for each operator, and a column for each sample."""

import os
from collections.abc import Iterator, Sequence
from importlib import resources

from ..._base.display.figures import Boxes, caption, drawing, text
from ..._base.display.values import Kind, Value
from ..._base.text import counted
from ..._profiling.plan import Node, Plan
from .annotations import Annotations
from .previewer import CapturedSample

SIGNATURE = b"<!DOCTYPE html>\n<!-- headrace preview -->\n"

_SIDE = 240

# The page needs no script and nothing from outside, whatever a file's name may hold.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def make_page(name: str, command: str, plan: Plan, captures: Sequence[CapturedSample]) -> bytes:
    style = resources.files(__package__).joinpath("page.css").read_text()
    rows = _Rows(plan, captures)
    shown = [node for node in plan.nodes() if not node.only_moves]
    steps = [node for node in shown if rows.has_any(node)]
    summary = (
        f"The first {counted(len(captures), 'sample')}, through {counted(len(steps), 'operator')}"
    )
    if len(steps) < len(shown):
        summary += f" ({len(shown) - len(steps):,} more gave them nothing)"
    page = f"""<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{text(name)} &middot; Headrace preview</title>
<style>{style}</style>
</head>
<body style="--samples:{len(captures)}">
<header><p class="brand">Headrace preview</p><h1>{text(command)}</h1><p>{summary}.</p></header>
{rows.sources()}
<h2>What the pipeline gives</h2>
{rows.outputs()}
<h2>Step by step</h2>
{"".join(rows.step(number, node) for number, node in enumerate(steps, 1))}
</body>
</html>
"""
    return SIGNATURE + page.encode()


def _cell(value: Value | None, boxes: Boxes | None = None, mask: Value | None = None) -> str:
    if value is None:
        return '<div class="cell absent">took another branch</div>'
    body = drawing(value, _SIDE, boxes, mask) or f'<p class="words">{text(value.in_words())}</p>'
    return f'<div class="cell">{body}<p class="form">{caption(value)}</p></div>'


class _Rows:
    def __init__(self, plan: Plan, captures: Sequence[CapturedSample]) -> None:
        self._plan = plan
        self._samples = [(captured, Annotations(plan, captured)) for captured in captures]

    def has_any(self, node: Node) -> bool:
        values = (captured[edge] for captured, _ in self._samples for edge in node.outputs)
        return any(value is not None for value in values)

    def sources(self) -> str:
        cells = []
        for number, (captured, _) in enumerate(self._samples, 1):
            source = next(
                (value.source_info for value in captured if value and value.source_info), ""
            )
            name = os.path.basename(source) or f"sample {number}"
            cells.append(f'<div title="{text(source)}">{text(name)}</div>')
        return f'<nav><div></div><div class="samples">{"".join(cells)}</div></nav>'

    def outputs(self) -> str:
        sections = []
        for number, edge in enumerate(self._plan.outputs):
            device = "gpu" if self._plan.edges[edge].is_on_gpu else "cpu"
            label = f'<h3>Output {number} <span class="device {device}">{device}</span></h3>'
            cells = "".join(self._output_cells(edge))
            sections.append(self._section(label, [cells]))
        return "".join(sections)

    def _output_cells(self, edge: int) -> Iterator[str]:
        for captured, annotations in self._samples:
            value = captured[edge]
            if value is not None and value.kind is Kind.IMAGE and not value.is_mask:
                yield _cell(value, annotations.final_boxes(), annotations.final_mask(value))
            else:
                yield _cell(value, annotations.boxes(edge))

    def step(self, number: int, node: Node) -> str:
        label = (
            f'<h3><span class="number">{number}</span> {text(node.title)} '
            f'<span class="device {node.device}">{node.device}</span></h3>'
        )
        if node.place:
            label += f'<code>{text(node.code)}</code><p class="form">{text(node.place)}</p>'
        rows = [
            "".join(
                _cell(captured[edge], annotations.boxes(edge) or annotations.boxes_as_read(node))
                for captured, annotations in self._samples
            )
            for edge in node.outputs
        ]
        return self._section(label, rows)

    @staticmethod
    def _section(label: str, rows: Sequence[str]) -> str:
        grids = "".join(f'<div class="samples">{cells}</div>' for cells in rows)
        return f'<section><div class="label">{label}</div><div>{grids}</div></section>\n'
