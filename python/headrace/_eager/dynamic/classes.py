"""Operators as objects: readers, and the classes of `dynamic.ops`."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterator
from contextlib import nullcontext
from typing import Any, ClassVar

from ... import _native
from ..._base.checks import positive_integer
from ..._graph import catalog
from ...errors import BadValueError
from .. import functions, reader
from ..call import Call, Resources, build, execute, is_reader
from ..generator import RNG
from . import data, operators
from .context import EvalContext


class Operator:
    """An operator with some of its arguments. A plugin keeps its state between calls without `rng`.

    `max_batch_size` and `num_inputs` are tuning hints of DALI's; `name` is for messages.
    """

    _schema: ClassVar[_native.Schema]

    def __init__(
        self,
        max_batch_size: int | None = None,
        name: str | None = None,
        device: Any = None,
        num_inputs: int | None = None,
        **arguments: Any,
    ) -> None:
        self._display_name = name or f"dynamic.{catalog.class_path(self._schema.name)}"
        self._max_batch_size = max_batch_size
        self._device = device
        self._arguments = arguments
        self._plugin: tuple[Hashable, int, _native.EagerPipeline] | None = (
            None  # with identity and size
        )

    def __call__(
        self, *inputs: Any, batch_size: int | None = None, rng: RNG | None = None, **arguments: Any
    ) -> Any:
        if repeated := sorted(arguments.keys() & self._arguments.keys()):
            raise BadValueError(
                f"{self._display_name}: argument `{repeated[0]}` was given to the constructor too"
            )
        if rng is not None and not self._schema.is_random:
            raise BadValueError(f"{self._display_name}: it draws no numbers, so it takes no `rng`")
        call, resources, is_batch = self._prepare(inputs, arguments, batch_size)
        if self._schema.is_built_in or rng is not None:
            outputs = functions.run(call, resources, rng)
        else:
            outputs = execute(self._kept_plugin(call, resources), call)
        return functions.package(call, data.wrap(call, outputs, is_batch))

    def _prepare(
        self, inputs: tuple[Any, ...], arguments: dict[str, Any], batch_size: int | None
    ) -> tuple[Call, Resources, bool]:
        merged = {**self._arguments, **arguments}
        return operators.prepare(
            self._schema, self._display_name, inputs, merged, self._device, batch_size
        )

    def _kept_plugin(self, call: Call, resources: Resources) -> _native.EagerPipeline:
        identity = call.identity(resources)
        if self._plugin is None or self._plugin[0] != identity or self._plugin[1] < call.size:
            size = max(call.size, self._max_batch_size or 1)
            self._plugin = (identity, size, build(functions.seeded(call, None), resources, size))
        return self._plugin[2]


class Reader(Operator):
    """A reader. Its `max_batch_size` is the batch size of calls that name none."""

    _reader: reader.Reader | None = None
    _epoch = 0

    def _opened(self, batch_size: int | None) -> tuple[reader.Reader, bool]:
        """Also says whether batches are asked for."""
        asked = self._max_batch_size if batch_size is None else batch_size
        size = 1 if asked is None else positive_integer("batch_size", asked)
        if self._reader is None:
            call, resources, _ = self._prepare((), {}, size)
            opened = functions.open_reader(call, resources)
            self._reader = self._reader or opened  # another thread may have been faster
        if size != self._reader.call.size:
            raise BadValueError(
                f"{self._display_name}: it has been reading {self._reader.call.size} sample(s) at "
                f"a time, and cannot change to {size}; make another reader"
            )
        return self._reader, asked is not None

    @staticmethod
    def _read(opened: reader.Reader, is_batch: bool) -> list[Any]:
        return data.wrap(opened.call, opened.read(opened.call.size), is_batch)

    def __call__(self, *, batch_size: int | None = None) -> Any:  # type: ignore[override]
        """The next batch or sample. Readers never end."""
        opened, is_batch = self._opened(batch_size)
        return functions.package(opened.call, self._read(opened, is_batch))

    def next_epoch(
        self, batch_size: int | None = None, ctx: EvalContext | None = None
    ) -> Iterator[Any]:
        """One pass over the shard, by batches or, without a batch size, by samples.

        An item is a tuple of the outputs, or the TFRecord reader's dict. All batches are full:
        the last runs on into the next epoch, unless the reader has `pad_last_batch`.
        """
        with ctx or nullcontext():
            opened, is_batch = self._opened(batch_size)
        steps = range(0, opened.epoch_length(self._epoch), opened.call.size)
        self._epoch += 1
        items = (functions.package(opened.call, self._read(opened, is_batch)) for _ in steps)
        return (item if isinstance(item, tuple | dict) else (item,) for item in items)


@functools.cache
def _class_of(schema_name: str) -> type[Operator]:
    schema = catalog.get_schema(schema_name)
    made = type("", (Reader if is_reader(schema) else Operator,), {"_schema": schema})
    path = f"dynamic.ops.{catalog.class_path(schema_name)}"
    keywords = ["max_batch_size", "name", "device", "num_inputs"]
    functions.document(made, schema, path, keywords)
    return made


def make_class(schema: _native.Schema) -> type[Operator]:
    return _class_of(schema.name)


def public_path(schema_name: str) -> str:
    """In `dynamic` itself, readers are classes and the other operators are functions."""
    is_class = is_reader(catalog.get_schema(schema_name))
    return (catalog.class_path if is_class else catalog.function_path)(schema_name)


def make_public(schema: _native.Schema) -> Any:
    return make_class(schema) if is_reader(schema) else operators.make_function(schema)
