"""Operators on TensorLists."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ... import _native
from ..._base.arrays import import_batch
from ..._base.checks import optional_integer
from ..._base.cores import available_cores
from ..._base.missing import suggestion
from ..._base.streams import LEGACY_DEFAULT
from ..._graph import catalog
from ...errors import BadValueError, Error
from ...tensors._batch import TensorList, wrap_output
from .. import functions
from ..call import Call, Resources, is_reader
from ..generator import RNG

RESOURCES = Resources(available_cores())


def wrap(call: Call, batches: list[_native.Batch]) -> Any:
    return functions.package(call, [wrap_output(batch, call.device != "cpu") for batch in batches])


class ReaderIterator:
    """Each pass over it is an epoch of the reader's shard, whose last batch may be short."""

    def __init__(self, call: Call, resources: Resources) -> None:
        self._reader = functions.open_reader(call, resources)
        self._epoch = 0
        self._left = self._reader.epoch_length(0)

    def __len__(self) -> int:
        return -(-self._reader.epoch_length(self._epoch) // self._reader.call.size)

    def __iter__(self) -> ReaderIterator:
        self._epoch += self._left == 0
        self._left = self._reader.epoch_length(self._epoch)
        return self

    def __next__(self) -> Any:
        if self._left == 0:
            iter(self)
            raise StopIteration
        size = min(self._left, self._reader.call.size)
        self._left -= size
        return wrap(self._reader.call, self._reader.read(size))


def _import(display_name: str, index: int, value: Any) -> _native.Batch:
    try:
        batch = import_batch(value, LEGACY_DEFAULT)
    except Error as error:
        raise type(error)(f"{display_name}: input {index}: {error}") from None
    if batch.gpu_id is not None and not isinstance(value, TensorList):
        _native.wait_for_stream(batch.gpu_id, LEGACY_DEFAULT)
    return batch


def make_function(schema: _native.Schema, rng: RNG | None = None) -> Callable[..., Any]:
    display_name = f"eager.{catalog.function_path(schema.name)}"

    def function(
        *inputs: Any,
        device: str | None = None,
        device_id: int | None = None,
        batch_size: int | None = None,
        **arguments: Any,
    ) -> Any:
        given = enumerate(functions.without_trailing_nones(inputs))
        batches = [_import(display_name, i, value) for i, value in given]
        call, is_batch = functions.make_call(
            schema, display_name, batches, arguments, device, batch_size
        )
        if not is_batch:
            raise BadValueError(f"{display_name}: without inputs, it needs a `batch_size`")
        resources = Resources(RESOURCES.num_threads, optional_integer("device_id", device_id))
        if is_reader(schema):
            return ReaderIterator(call, resources)
        return wrap(call, functions.run(call, resources, rng))

    functions.document(function, schema, display_name, ["device", "device_id", "batch_size"])
    return function


def needs_no_generator(schema: _native.Schema) -> bool:
    """Nothing says whether a plugin draws numbers, so it is offered both ways."""
    is_either = not schema.is_built_in or schema.is_random_on_request
    return not schema.is_random or is_reader(schema) or is_either


class _RandomOperators:
    def __init__(self, rng: RNG, prefix: str) -> None:
        self._rng = rng
        self._prefix = prefix

    def _members(self) -> dict[str, _native.Schema | None]:
        members: dict[str, _native.Schema | None] = {}
        for schema in catalog.public_schemas():
            path = catalog.function_path(schema.name)
            if schema.is_random and not is_reader(schema) and path.startswith(self._prefix):
                name, dot, _ = path.removeprefix(self._prefix).partition(".")
                members.setdefault(name, None if dot else schema)
        return members

    def __dir__(self) -> list[str]:
        return sorted(self._members())

    def __getattr__(self, name: str) -> Any:
        members = {} if name.startswith("_") else self._members()
        if name not in members:
            raise AttributeError(f"there is no random operator `{name}`{suggestion(name, members)}")
        schema = members[name]
        if schema is None:
            member: Any = _RandomOperators(self._rng, f"{self._prefix}{name}.")
        else:
            member = make_function(schema, self._rng)
        return vars(self).setdefault(name, member)


def rng_state(seed: int | None = None) -> Any:
    """The random operators, under their paths in `fn`, all drawing from one generator::

    state = eager.rng_state(seed=1)
    angles = state.random.uniform(range=(-10, 10), batch_size=8)
    """
    return _RandomOperators(RNG(seed), "")
