"""Serves src/python/storage_calls.h, on the threads that read."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from . import credentials, through_fsspec

_FUNCTIONS: dict[str, Callable[..., Sequence[str | bytes]]] = {
    "credentials": credentials.find,
    "size": through_fsspec.size,
    "read": through_fsspec.read,
    "entries": through_fsspec.entries,
    "kind": through_fsspec.kind,
    "describe_table": lambda *arguments: _tables().describe(*arguments),
    "read_table": lambda *arguments: _tables().read(*arguments),
}


def _tables() -> Any:
    from .tables import library  # pyarrow is optional

    return library


def call(function: str, arguments: list[bytes]) -> list[bytes]:
    """The kind of error and its message, or else nothing and the results."""
    subject, *others = map(os.fsdecode, arguments)
    try:
        return [b"", *map(os.fsencode, _FUNCTIONS[function](subject, *others))]
    except Exception as error:
        kind, cause = b"failed", f"{type(error).__name__}: {error}"
        if function == "credentials":
            message = f"cannot get the credentials for {subject}: {cause}"
        elif function.endswith("_table") and isinstance(error, ImportError):
            message = f"tables are read with pyarrow, so `pip install pyarrow` ({error})"
        elif function.endswith("_table"):
            kind, message = b"failed" if isinstance(error, MemoryError) else b"bad", str(error)
        elif isinstance(error, FileNotFoundError):
            kind, message = b"missing", f'cannot open "{subject}": no such file or folder'
        else:
            message = f'cannot read "{subject}" with fsspec: {cause}'
        return [kind, message.encode(errors="backslashreplace")]
