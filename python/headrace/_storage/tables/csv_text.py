"""CSV files as spreadsheets and scripts save them."""

import codecs
import csv
import functools
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .columns import split

_DELIMITERS = ",;\t|"
_LONGEST_HEADINGS = 1 << 20
_GROUPED = r"^-?[1-9]\d{0,2}[.,]\d{3}$"  # as in 1,250
# As spreadsheets show numbers: 1,250.5 or 1 250, (3) or 3- for a negative one, and other scripts.
_FORMATTED = r"^\(?[-+]?(\pN+|\d{1,3}([.,'\pZ]\d{3})+)([.,]\pN+)?[-)]?$"
_PLAIN = r"^[-+]?\d+(\.\d+)?$"


def _headings(line: str, delimiter: str) -> list[str]:
    return [heading.strip() for heading in next(csv.reader([line], delimiter=delimiter), [])]


def _find_headings(content: Any, names: list[str], delimiters: str) -> tuple[int, str, list[str]]:
    """How many lines come before them, the delimiter, and the headings. Titles are passed over."""
    head = bytes(content[:_LONGEST_HEADINGS])
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in head[:64]:
        raise ValueError("it is in UTF-16, or is no text; save it as UTF-8")
    lines = re.split(r"\r\n|\r|\n", head.decode("utf-8-sig", "replace"), maxsplit=4)[:4]
    choices = [
        (i, each, _headings(line, each)) for i, line in enumerate(lines) for each in delimiters
    ]
    asked = {name.casefold(): name for name in names}
    skipped, delimiter, found = max(
        choices, key=lambda c: (len(asked.keys() & map(str.casefold, c[2])), -c[0], len(c[2]))
    )
    # Case counts only where it tells headings apart.
    unmatched = {key: name for key, name in asked.items() if name not in found}
    return skipped, delimiter, [unmatched.get(each.casefold(), each) for each in found]


def _as_numbers(name: str, texts: Any, delimiter: str) -> Any:
    """Or None, if they are text."""
    texts = pc.replace_substring(pc.utf8_trim_whitespace(texts), "\N{MINUS SIGN}", "-")
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    if texts.null_count == len(texts):
        return pa.nulls(len(texts))
    if delimiter != "," and pc.all(pc.match_substring_regex(texts, r"^[-+\d.,eE]+$")).as_py():
        marked = pc.filter(texts, pc.match_substring(texts, "," if delimiter != ";" else "."))
        marked = marked if len(marked) else pc.filter(texts, pc.match_substring(texts, ","))
        if len(marked) and pc.all(pc.match_substring_regex(marked, _GROUPED)).as_py():
            raise ValueError(
                f'the column "{name}" has {marked[0]}, which may be a fraction or over a thousand; '
                "save it with commas between the columns, or name it in `text_columns`"
            )
        texts = pc.replace_substring(texts, ",", ".")
    is_truth = pc.all(pc.match_substring_regex(texts, "^(true|false)$", ignore_case=True)).as_py()
    if pc.any(pc.match_substring_regex(texts, "^0[xX]")).as_py():
        return None
    for kind in [pa.bool_()] if is_truth else [pa.int64(), pa.float64()]:
        try:
            return texts.cast(kind)
        except pa.ArrowInvalid:
            continue
    if pc.all(pc.match_substring_regex(texts, _FORMATTED)).as_py():
        odd = pc.filter(texts, pc.invert(pc.match_substring_regex(texts, _PLAIN)))[0]
        raise ValueError(
            f'the column "{name}" has formatted numbers, such as "{odd}"; save them as plain '
            "digits, or name it in `text_columns`"
        )
    return None


def parse(content: Any, names: list[str], delimiter: str, text_columns: list[str]) -> Any:
    """A table with the named columns."""
    skipped, delimiter, headings = _find_headings(content, names, delimiter or _DELIMITERS)
    schema = pa.schema([(heading, pa.null()) for heading in headings])
    wanted = list(dict.fromkeys(split(name, schema)[0] for name in names))
    for name in text_columns:
        split(name, schema)
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(
            use_threads=False, block_size=1 << 26, skip_rows=skipped + 1, column_names=headings
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(headings, pa.large_string())),
    )
    # A spreadsheet saves an empty row as delimiters alone.
    filled = functools.reduce(pc.or_, (pc.not_equal(column, "") for column in table.columns))
    table, columns = table.filter(filled), {}
    for name in wanted:
        numbers = None if name in text_columns else _as_numbers(name, table[name], delimiter)
        columns[name] = table[name] if numbers is None else numbers
    return pa.table(columns)
