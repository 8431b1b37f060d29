"""A file that the library has opened, so that pyarrow reads it with our retries and credentials."""

import io
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from ... import _native

_GAP_WORTH_READING = 16 << 10


class LentFile(io.RawIOBase):
    """Only for the call that it was lent to."""

    def __init__(self, address: int, size: int) -> None:
        self._address, self.size, self._offset = address, size, 0
        self._fetched: list[tuple[int, Any]] = []

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self.size)[whence]
        return self._offset

    def read_buffer(self, size: int = -1) -> Any:
        """In Arrow's own pool, which reuses its memory."""
        left = max(self.size - self._offset, 0)
        size = left if size < 0 else min(size, left)
        for start, fetched in self._fetched:
            if start <= self._offset <= start + fetched.size - size:
                self._offset += size
                return fetched.slice(self._offset - size - start, size)
        buffer = pa.allocate_buffer(size)
        if buffer.size and not _native.read_lent_file(
            self._address, self._offset, buffer.address, buffer.size
        ):
            raise OSError("the read has failed")  # the library knows why
        self._offset += buffer.size
        return buffer

    def read(self, size: int = -1, /) -> bytes:
        return bytes(self.read_buffer(size))

    def part(self, start: int, end: int) -> Any:
        self.seek(start)
        return self.read_buffer(end - start)

    def prefetch(self, extents: Iterable[tuple[int, int]]) -> None:
        """Each is a start and a size. Neighbours are read together."""
        merged: list[list[int]] = []
        for start, size in sorted(extent for extent in extents if min(extent) >= 0):
            if not merged or start > merged[-1][1] + _GAP_WORTH_READING:
                merged.append([start, start])
            merged[-1][1] = max(merged[-1][1], start + size)
        self._fetched = [(start, self.part(start, end)) for start, end in merged]
