"""Each format of table as a schema and parts that can be read one at a time."""

import functools
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from ..._base.cores import available_cores
from . import csv_text, in_memory
from .lent_file import LentFile

_ROWS_IN_MEMORY = 1 << 20  # of one part
_ARROW_MAGIC = b"ARROW1"


class Part(NamedTuple):
    rows: int
    size: int  # in bytes
    place: str


class Format(Protocol):
    schema: Any

    def parts(self, columns: list[str]) -> Iterator[Part]: ...
    def read(self, place: str, columns: list[str]) -> Any: ...


@dataclass(frozen=True)
class TableFile:
    """Equal if their contents are known to be."""

    key: object
    path: str = field(compare=False)
    content: LentFile = field(compare=False)
    is_plain: bool = field(compare=False)

    def for_listing(self) -> Any:
        """A mapped file lets Arrow pass over the batches' data."""
        return pa.memory_map(self.path) if self.is_plain else pa.PythonFile(self.content, "r")


def _part(batch: Any, columns: list[str], place: object) -> Part:
    return Part(batch.num_rows, batch.select(columns).nbytes, str(place))


@functools.lru_cache(maxsize=256)
def _footer(file: TableFile) -> Any:
    return pq.read_metadata(pa.PythonFile(file.content, "r"))


@functools.cache
def _decoding(_process: int) -> threading.Semaphore:
    """Many threads fetch row groups, and decoding one takes five times its memory."""
    return threading.Semaphore(available_cores())


class Parquet:
    def __init__(self, file: TableFile) -> None:
        self._content, self._is_plain = file.content, file.is_plain
        self._file = pq.ParquetFile(
            pa.PythonFile(file.content, "r"),
            metadata=_footer(file),
            pre_buffer=False,  # or other threads would read
            page_checksum_verification=True,
        )
        self.schema = self._file.schema_arrow

    def _leaves(self, columns: list[str]) -> list[int]:
        return [i for i, path in enumerate(self._file.reader.column_paths) if path[0] in columns]

    def parts(self, columns: list[str]) -> Iterator[Part]:
        footer, leaves = self._file.metadata, self._leaves(columns)
        for number in range(footer.num_row_groups):
            group = footer.row_group(number)
            size = sum(group.column(leaf).total_uncompressed_size for leaf in leaves)
            yield Part(group.num_rows, size, str(number))

    def read(self, place: str, columns: list[str]) -> Any:
        if not self._is_plain:
            chunks = map(self._file.metadata.row_group(int(place)).column, self._leaves(columns))
            self._content.prefetch(
                (
                    chunk.dictionary_page_offset or chunk.data_page_offset,
                    chunk.total_compressed_size,
                )
                for chunk in chunks
            )
        with _decoding(os.getpid()):
            return self._file.read_row_group(int(place), columns, use_threads=False)


class ArrowFile:
    def __init__(self, file: TableFile) -> None:
        self._file = file
        self._reader = self._open(pa.PythonFile(file.content, "r"))
        self.schema = self._reader.schema

    @staticmethod
    def _open(source: Any) -> Any:
        return pa.ipc.open_file(source, options=pa.ipc.IpcReadOptions(use_threads=False))

    def parts(self, columns: list[str]) -> Iterator[Part]:
        reader = self._open(self._file.for_listing())
        return (_part(reader.get_batch(i), columns, i) for i in range(reader.num_record_batches))

    def read(self, place: str, columns: list[str]) -> Any:
        return _validated(pa.table(self._reader.get_batch(int(place))), columns)


class ArrowStream:
    """A batch is read by its bytes' place, unless it needs dictionaries that come before it."""

    def __init__(self, file: TableFile) -> None:
        self._file = file
        self.schema = pa.ipc.open_stream(pa.PythonFile(file.content, "r")).schema
        self._has_dictionaries = "dictionary<" in self.schema.to_string(show_schema_metadata=False)

    def _whole(self) -> Any:
        return pa.ipc.open_stream(self._file.content.part(0, self._file.content.size)).read_all()

    def parts(self, columns: list[str]) -> Iterator[Part]:
        if self._has_dictionaries:
            yield _part(self._whole(), columns, "")
            return
        self._file.content.seek(0)
        source = self._file.for_listing()
        reader = pa.ipc.open_stream(source)
        start = source.tell()
        for batch in reader:
            yield _part(batch, columns, f"{start} {source.tell()}")
            start = source.tell()

    def read(self, place: str, columns: list[str]) -> Any:
        if not place:
            return _validated(self._whole(), columns)
        message = self._file.content.part(*map(int, place.split()))
        return _validated(pa.table(pa.ipc.read_record_batch(message, self.schema)), columns)


def _validated(table: Any, columns: list[str]) -> Any:
    """Arrow takes a file's offsets on trust."""
    chosen = table.select(columns)
    chosen.validate(full=True)
    return chosen


class InMemory:
    def __init__(self, table: Any) -> None:
        self._table, self.schema = table, table.schema

    def parts(self, columns: list[str]) -> Iterator[Part]:
        start = 0
        for batch in self._table.to_batches(_ROWS_IN_MEMORY):
            yield Part(batch.num_rows, 0, f"{start} {batch.num_rows}")
            start += batch.num_rows

    def read(self, place: str, columns: list[str]) -> Any:
        return self._table.select(columns).slice(*map(int, place.split()))


class Csv(InMemory):
    def parts(self, columns: list[str]) -> Iterator[Part]:
        yield _part(self._table, columns, f"0 {self._table.num_rows}")


def open_table(
    file: TableFile, kind: str, names: list[str], delimiter: str, text_columns: list[str]
) -> Format:
    if kind == "memory":
        return InMemory(in_memory.named(file.path))
    if file.content.size == 0:
        raise ValueError("it is empty")
    if kind == "parquet":
        return Parquet(file)
    if kind == "csv":
        return Csv(csv_text.parse(file.content.read_buffer(), names, delimiter, text_columns))
    is_file = bytes(file.content.part(0, len(_ARROW_MAGIC))) == _ARROW_MAGIC
    file.content.seek(0)
    return ArrowFile(file) if is_file else ArrowStream(file)
