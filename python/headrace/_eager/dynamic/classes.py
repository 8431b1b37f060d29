"""Operators as objects: the classes of `dynamic.ops`."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, ClassVar

from ... import _native
from ..._graph import catalog
from ...errors import BadValueError
from .. import functions
from ..call import Call, Resources, build, execute
from ..generator import RNG
from . import data, operators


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
        # A plugin's pipeline, after the identity of its calls and its largest batch.
        self._plugin: tuple[Hashable, int, _native.EagerPipeline] | None = None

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
