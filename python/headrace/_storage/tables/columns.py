"""Finds columns by name, and converts them to the layouts of src/io/tables/arrow_array.h."""

import json
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.missing import suggestion

_FILE = pa.struct({"bytes": pa.large_binary(), "path": pa.large_string()})
_LEAVES = {
    "null": pa.large_binary(),
    "bytes": pa.large_binary(),
    "text": pa.large_string(),
    "file": _FILE,
    "bool": pa.uint8(),
}


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _stored(kind: Any) -> Any:
    """Without dictionaries and extensions."""
    if isinstance(kind, pa.BaseExtensionType):
        return _stored(kind.storage_type)
    return _stored(kind.value_type) if pa.types.is_dictionary(kind) else kind


def split(name: str, schema: Any) -> tuple[str, list[str]]:
    """The table's column, whose own name may have dots, and the fields that lead into it."""
    column = name
    while column not in schema.names:
        column, dot, _ = column.rpartition(".")
        if not dot:
            hint = suggestion(name, schema.names) or f", but only {schema.names}"
            raise ValueError(f'it has no column "{name}"{hint:.400}')
    if schema.names.count(column) > 1:
        raise ValueError(f'it has several columns named "{column}"')
    return column, name[len(column) :].split(".")[1:]


def _leaf_name(kind: Any, depth: int) -> str | None:
    types = pa.types
    if types.is_null(kind):
        return "null"
    if types.is_boolean(kind) or types.is_integer(kind):
        return str(kind)
    if types.is_floating(kind):
        return f"float{kind.bit_width}"
    if types.is_decimal(kind):
        return "float64"
    if types.is_temporal(kind) and not types.is_interval(kind):
        return f"int{kind.bit_width}"
    if types.is_struct(kind):
        return "file" if depth == 0 and set(kind.names) == {"bytes", "path"} else None
    if depth > 1:
        return None
    if "string" in str(kind).partition("<")[0]:
        return "text"
    return "bytes" if "binary" in str(kind).partition("<")[0] else None


def type_text(name: str, schema: Any) -> str:
    column, fields = split(name, schema)
    kind, lengths = _stored(schema.field(column).type), []
    while _is_list(kind) or fields:
        if _is_list(kind):
            lengths.append(getattr(kind, "list_size", -1))
            kind = _stored(kind.value_type)
        elif pa.types.is_struct(kind) and fields[0] in kind.names:
            kind = _stored(kind.field(fields.pop(0)).type)
        else:
            raise ValueError(f'it has no column "{name}": there is no "{fields[0]}" in {kind}')
    leaf = _leaf_name(kind, len(lengths))
    if leaf is None:
        is_struct = pa.types.is_struct(kind) and kind.names
        cure = f'; name one of its fields, as in "{name}.{kind.names[0]}"' if is_struct else ""
        raise ValueError(f'the column "{name}" holds {kind}, which cannot be read{cure}')
    return "".join(f"{length}," for length in lengths) + leaf


def _convert(array: Any, fields: list[str], depth: int, leaf: str) -> Any:
    if isinstance(array, pa.ExtensionArray):
        return _convert(array.storage, fields, depth, leaf)
    if isinstance(array, pa.DictionaryArray):
        return _convert(array.dictionary_decode(), fields, depth, leaf)
    if fields and isinstance(array, pa.StructArray):
        return _convert(pc.struct_field(array, [fields[0]]), fields[1:], depth, leaf)
    if depth > 0:
        if pa.types.is_null(array.type):
            array = array.cast(pa.list_(pa.null()))
        lengths = pc.list_value_length(array).fill_null(0).to_numpy()
        offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        values = _convert(array.flatten(), fields, depth - 1, leaf)
        return pa.LargeListArray.from_arrays(offsets, values, mask=array.is_null())
    if leaf == "file" and isinstance(array, pa.StructArray):
        parts = [pc.struct_field(array, [field.name]).cast(field.type) for field in _FILE]
        return pa.StructArray.from_arrays(parts, fields=list(_FILE))
    return array.cast(_LEAVES[leaf] if leaf in _LEAVES else pa.from_numpy_dtype(np.dtype(leaf)))


def converted(table: Any, name: str, text: str) -> Any:
    """The column as one array of the type that `text` names."""
    column, fields = split(name, table.schema)
    *lengths, leaf = text.split(",")
    chunks = table[column].chunks or [pa.array([], table[column].type)]
    arrays = [_convert(chunk, fields, len(lengths), leaf) for chunk in chunks]
    return arrays[0] if len(arrays) == 1 else pa.concat_arrays(arrays)


def class_names(names: list[str], schema: Any) -> list[str]:
    """Those of the first column that Hugging Face has marked as a ClassLabel."""
    noted = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = noted.get("info", {}).get("features") or {}
    found = (features[name].get("names") for name in names if isinstance(features.get(name), dict))
    return next(filter(None, found), [])
