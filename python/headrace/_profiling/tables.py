"""Text in columns, in colour on a terminal and plain elsewhere."""

import io
import os
from collections.abc import Collection, Sequence
from typing import IO

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

# Lines are not broken for a file or a pipe, where they may be searched.
_UNLIMITED = 10_000


def table(headers: Sequence[str], numeric: Collection[int] = (), show_header: bool = True) -> Table:
    made = Table(box=None, pad_edge=False, show_header=show_header, header_style="dim")
    for i, header in enumerate(headers):
        is_number = i in numeric
        made.add_column(
            header, justify="right" if is_number else "left", no_wrap=is_number, overflow="fold"
        )
    return made


def listed(heading: str, items: Sequence[str]) -> list[RenderableType]:
    if not items:
        return []
    bullets = Table.grid(padding=(0, 1))
    for item in items:
        bullets.add_row("-", Text(item, overflow="fold"))
    return [Text(), Text(heading, style="bold yellow"), bullets]


def _console(file: IO[str], width: int | None) -> Console:
    # Users' names may look like markup or emoji codes.
    return Console(
        file=file, width=width, markup=False, emoji=False, highlight=False, force_jupyter=False
    )


def as_text(parts: Sequence[RenderableType]) -> str:
    console = _console(io.StringIO(), _UNLIMITED)
    lines = (
        "".join(segment.text for segment in line).rstrip()
        for part in parts
        for line in console.render_lines(part, pad=False)
    )
    return "\n".join(lines)


def show(parts: Sequence[RenderableType], file: IO[str]) -> None:
    if getattr(file, "isatty", bool)() and os.environ.get("TERM") != "dumb":
        console = _console(file, None)
        for part in parts:
            console.print(part)
    else:
        encoding = getattr(file, "encoding", None) or "utf-8"
        file.write(as_text(parts).encode(encoding, "backslashreplace").decode(encoding) + "\n")
