"""A batch as images in a notebook."""

import os
from collections.abc import Sequence

from .figures import caption, drawing, text
from .values import Kind, Value

_SIDE = 160


def batch_html(title: str, values: Sequence[Value]) -> str | None:
    """None if the numbers say more than an image would."""
    if all(value.kind in (Kind.OTHER, Kind.BOXES) for value in values):
        return None
    figures = "".join(
        f'<div style="width:{_SIDE}px;overflow-wrap:anywhere">{drawing(value, _SIDE)}'
        f'<div title="{text(value.source_info)}">{text(os.path.basename(value.source_info))}</div>'
        f'<div style="opacity:.65">{caption(value)}</div></div>'
        for value in values
    )
    return (
        f'<div><div style="margin-bottom:6px">{text(title)}</div><div style="display:flex;'
        f'flex-wrap:wrap;gap:12px;align-items:flex-end;font:11px/1.5 sans-serif">'
        f"{figures}</div></div>"
    )
