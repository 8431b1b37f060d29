"""Serves src/io/tables/table_library.h."""

import pyarrow as pa

from . import columns
from .formats import Format, TableFile, open_table
from .lent_file import LentFile


def _names(joined: str) -> list[str]:
    return joined.split("\0")[:-1]


def _open(arguments: tuple[str, ...]) -> tuple[Format, list[str], list[str]]:
    """The table, the names that are asked for, and the columns that those lie in."""
    path, kind, delimiter, text_columns, address, size, key, plain, joined = arguments
    file = TableFile(key or object(), path, LentFile(int(address), int(size)), bool(plain))
    names = _names(joined)
    table = open_table(file, kind, names, delimiter, _names(text_columns))
    return table, names, list(dict.fromkeys(columns.split(name, table.schema)[0] for name in names))


def describe(*arguments: str) -> list[str]:
    table, names, own = _open(arguments)
    return [
        *(columns.type_text(name, table.schema) for name in names),
        "".join(f"{name}\n" for name in columns.class_names(names, table.schema)),
        *(str(field) for part in table.parts(own) for field in part),
    ]


def read(*arguments: str) -> list[str]:
    types, place, address = arguments[-3:]
    table, names, own = _open(arguments[:-3])
    part = table.read(place, own)
    arrays = [columns.converted(part, *each) for each in zip(names, _names(types), strict=True)]
    pa.StructArray.from_arrays(arrays, names)._export_to_c(int(address))
    return []
