"""The file reader's `labels` may be floats or rows; its operator has arguments for those parts."""

from collections.abc import Mapping, Sized
from typing import Any

from .. import _native
from .._base.enums import DALIDataType, to_dali_type
from ..errors import BadValueError, Error
from .constants import to_array

HIDDEN = ("_float_labels", "_label_shape")


def are_taken_by(schema: _native.Schema) -> bool:
    return (schema.alias_of or schema.name) == "readers__File"


def _are_rows(labels: Any, files: Any) -> bool:
    """An array of any shape with one number for each file is a list of labels, as in DALI."""
    if isinstance(labels, list | tuple) and not (labels and isinstance(labels[0], Sized)):
        return False
    try:
        array = to_array(labels)
    except Error:
        return False
    count = 1 if isinstance(files, str | bytes) or not isinstance(files, Sized) else len(files)
    return array.ndim > 1 and files is not None and array.size != getattr(files, "size", count)


def as_arguments(given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """What stands for `labels`. Empty for DALI's plain integers, which are converted as usual."""
    import numpy as np

    labels, dtype = given.get("labels"), given.get("label_dtype")
    if labels is None or (dtype is None and not _are_rows(labels, given.get("files"))):
        return {}
    array = to_array(labels)
    shape = {"_label_shape": list(array.shape[1:])} if array.ndim > 1 else {}
    values = array.ravel()

    def refuse(is_bad: Any, reason: str) -> None:
        if is_bad.any():
            place = list(map(int, np.unravel_index(is_bad.argmax(), array.shape)))
            raise BadValueError(f"{values[is_bad][0]}, at {place}, {reason}")

    if dtype is not None and to_dali_type(dtype) == DALIDataType.FLOAT:
        with np.errstate(over="ignore"):
            floats = values.astype(np.float32)
        refuse(np.isinf(floats) & np.isfinite(values), "does not fit in float32")
        return {"_float_labels": floats.tolist(), **shape}
    with np.errstate(invalid="ignore"):
        integers = values.astype(np.int64)
    refuse(integers != values, "is no integer of 64 bits; for floats, set label_dtype=types.FLOAT")
    return {"labels": integers.tolist(), **shape}
