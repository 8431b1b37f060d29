"""Python's strings as samples: UTF-8 bytes that are tagged as text."""

from typing import Any

from .. import _native
from ..errors import BadValueError


def import_string(string: str) -> _native.Tensor:
    try:
        return _native.from_utf8(string.encode())
    except UnicodeEncodeError:
        raise BadValueError(
            f"{string!r:.80} has a lone surrogate, which UTF-8 cannot hold; "
            "if it is a file's name, pass the bytes that os.fsencode gives"
        ) from None


def unpack_strings(data: Any) -> Any:
    """A NumPy array or a data frame's column of strings as a str or a list; else `data` itself."""
    if getattr(getattr(data, "dtype", None), "kind", None) not in ("U", "T", "O"):
        return data
    items = data.tolist()
    is_flat = isinstance(items, list) and all(isinstance(item, str) for item in items)
    return items if is_flat or isinstance(items, str) else data
