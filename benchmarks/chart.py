"""Draws docs/performance.svg from the "ImageNet pipelines" tables of docs/performance.md.

    python benchmarks/chart.py

A table with a column for each library becomes a panel. Its rows are drawn if their first cell, or
the table's, says "images/s". Empty cells and Ratio columns are passed over.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

SECTION = "ImageNet pipelines"
UNIT = re.compile(r"[, ]*images/s", re.IGNORECASE)

# Mid tones and no background, so that one file suits light and dark pages.
INK = "#737b85"
COLOURS = ("#2f81f7", "#8b949e", "#d98a1f", "#3fa877", "#a371f7")
FONT = "-apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"
WIDTH, BAR, LINE, GAP = 720, 12, 15, 9
CHARACTER = 7  # a generous width, for leaving room beside the bars


@dataclass
class Panel:
    title: str
    rows: list[tuple[str, dict[str, float]]]  # a label, and each library's rate


def tables_of(markdown: str) -> Iterator[list[list[str]]]:
    section = re.search(rf"^## {SECTION}\n(.*?)(?=^## |\Z)", markdown, re.MULTILINE | re.DOTALL)
    for table in re.findall(r"(?:^\|.*\n?)+", section[1] if section else "", re.MULTILINE):
        header, _, *rows = table.replace("`", "").replace("**", "").splitlines()
        yield [[cell.strip() for cell in line.strip()[1:-1].split("|")] for line in (header, *rows)]


def rate_in(cell: str, label: str) -> float:
    number = re.match(r"\d[\d,]*(\.\d+)?", cell)
    if not number:
        raise SystemExit(f"the row {label!r} has {cell!r} where a rate should be")
    return float(number[0].replace(",", ""))


def panel_of(table: list[list[str]]) -> Panel:
    (title, *columns), *rows = table
    panel = Panel(f"{UNIT.sub('', title)}: images/s", [])
    for label, *cells in rows:
        if UNIT.search(title) or UNIT.search(label):
            rates = {
                column: rate_in(cell, label)
                for column, cell in zip(columns, cells, strict=False)
                if cell and not column.lower().startswith("ratio")
            }
            if rates:
                panel.rows.append((UNIT.sub("", label), rates))
    return panel


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def draw(panels: list[Panel]) -> str:
    """Each bar is named beside its figure, so none is told by colour alone."""
    rows = [row for panel in panels for row in panel.rows]
    libraries = list(dict.fromkeys(library for _, rates in rows for library in rates))
    left = CHARACTER * max(len(label) for label, _ in rows) + GAP
    longest = WIDTH - left - CHARACTER * len(f"1,000,000 {max(libraries, key=len)}")
    parts, y = [], 0
    for panel in panels:
        parts.append(text(0, y + LINE, panel.title, ' font-size="14" font-weight="600"'))
        y += LINE + GAP + 3
        fastest = max(rate for _, rates in panel.rows for rate in rates.values())
        for label, rates in panel.rows:
            middle = y + (len(rates) - 1) * LINE / 2
            parts.append(text(left - GAP, middle + BAR - 2, label, ' text-anchor="end"'))
            for library, rate in rates.items():
                length = max(1, longest * rate / fastest)
                colour = COLOURS[libraries.index(library) % len(COLOURS)]
                parts.append(
                    f'<rect x="{left}" y="{y}" width="{length:.1f}" height="{BAR}" rx="2" '
                    f'fill="{colour}"/>'
                )
                parts.append(text(left + length + 6, y + BAR - 2, f"{rate:,.0f} {library}"))
                y += LINE
            y += GAP
        y += GAP
    height = y - GAP
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" font-family="{FONT}" font-size="12" '
        f'fill="{INK}">\n<title>{SECTION}, in images a second</title>'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    default = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
    parser.add_argument("page", nargs="?", type=Path, default=default, help="drawn beside it")
    page = parser.parse_args().page
    panels = [panel for panel in map(panel_of, tables_of(page.read_text("utf-8"))) if panel.rows]
    if not panels:
        parser.error(f'{page} has no table of images/s under "## {SECTION}"')
    page.with_suffix(".svg").write_text(draw(panels), "utf-8")


if __name__ == "__main__":
    main()
