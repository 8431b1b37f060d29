"""Tables of Python's, which a reader's argument can only name."""

import itertools
import sys
import weakref
from typing import Any

from ...errors import BadTypeError

_numbers = itertools.count()
_names: "weakref.WeakValueDictionary[str, TableName]" = weakref.WeakValueDictionary()


def _as_table(source: Any) -> Any:
    import pyarrow as pa

    datasets = sys.modules.get("datasets")
    if datasets is not None and isinstance(source, datasets.Dataset):
        # Its own table lacks what `select`, `filter` and `shuffle` have done.
        table = source.with_format("arrow")[:]
        return table.replace_schema_metadata(source.features.arrow_schema.metadata)
    try:
        return source if isinstance(source, pa.Table) else pa.table(source)
    except (TypeError, ValueError) as error:
        raise BadTypeError(f"cannot make a table of {type(source).__name__}: {error}") from None


class TableName(str):
    """Keeps its table for as long as the operator's arguments are kept."""

    table: Any

    def __new__(cls, source: Any) -> "TableName":
        name = super().__new__(cls, f"table {next(_numbers)}")
        name.table = _as_table(source)
        _names[str(name)] = name
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        return TableName, (self.table,)


def named(name: str) -> Any:
    return _names[name].table
