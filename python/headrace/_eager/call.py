"""An operator with its data, and the pipeline of one operator that runs it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from .. import _native
from .._base.devices import cpu_is_forced
from .._base.origin import pass_on_warnings

INPUT = "ExternalSource"  # as the operator of a call, it checks and moves its one input


class Resources(NamedTuple):
    num_threads: int
    device_id: int | None = None  # by default the inputs' GPU, or else the current one


class Call(NamedTuple):
    schema: _native.Schema
    display_name: str
    device: str
    inputs: Sequence[_native.Batch]
    constants: Mapping[str, list[Any]]
    per_sample: Mapping[str, _native.Batch]
    size: int

    def data(self) -> list[_native.Batch]:
        return [*self.inputs, *self.per_sample.values()]

    def gpu_id(self, resources: Resources) -> int | None:
        held = [batch.gpu_id for batch in self.data() if batch.gpu_id is not None]
        if self.device == "cpu" and not held:
            return None
        if resources.device_id is not None:
            return resources.device_id
        return held[0] if held else _native.current_gpu()

    def identity(self, resources: Resources) -> Hashable:
        """Equal for the calls that one pipeline can run, batch sizes aside."""
        return (
            self.schema.name,
            self.display_name,
            self.device,
            repr(self.constants),  # which tells 0.0 from -0.0, and finds NaN equal to itself
            tuple(self.per_sample),
            tuple([batch.gpu_id is None for batch in self.data()]),
            resources.num_threads,
            self.gpu_id(resources),
            self.device != "cpu" and cpu_is_forced(),
            _native.follows_dali_2(),
        )

    def with_seed(self, seed: int) -> Call:
        """A plugin gets 31 bits of it, as in a graph."""
        signed = (seed + 2**63) % 2**64 - 2**63 if self.schema.is_built_in else seed % 2**31
        return self._replace(constants={**self.constants, "seed": [signed]})


def is_reader(schema: _native.Schema) -> bool:
    return "readers__" in (schema.alias_of or schema.name)


def _input_spec(name: str, batch: _native.Batch, display_name: str) -> _native.Spec:
    spec = _native.Spec(INPUT, name, "cpu" if batch.gpu_id is None else "gpu", display_name)
    spec.set_argument("no_copy", [True])
    return spec


def _specs(call: Call) -> list[_native.Spec]:
    """The inputs and then the operator. Building adds the copies between devices."""
    specs = [_input_spec(f"in{i}", batch, call.display_name) for i, batch in enumerate(call.data())]
    if call.schema.name != INPUT:
        spec = _native.Spec(call.schema.name, "operator", call.device, call.display_name)
        for i, batch in enumerate(call.inputs):
            made_on = "cpu" if batch.gpu_id is None else "gpu"
            device = _native.device_for_input(call.schema, i, call.device, made_on)
            spec.add_input(_native.Edge(f"in{i}", device == "gpu"))
        for i, name in enumerate(call.per_sample, len(call.inputs)):
            spec.set_argument_input(name, _native.Edge(f"in{i}", False))
        specs.append(spec)
    for name, values in call.constants.items():
        specs[-1].set_argument(name, values)
    builder = _native.Builder("")
    for spec in specs:
        builder.complete(spec, None)
    return specs


def output_count(call: Call) -> int:
    return len(_specs(call)[-1].output_names)


def build(call: Call, resources: Resources, max_batch_size: int) -> _native.EagerPipeline:
    params = _native.Params()
    params.max_batch_size = max_batch_size
    params.num_threads = resources.num_threads
    params.device_id = call.gpu_id(resources)
    params.seed = 0  # each call brings its own keys
    definition = _native.Definition()
    definition.params = params
    specs = _specs(call)
    for spec in specs:
        definition.add_operator(spec)
    for name in specs[-1].output_names:
        definition.add_output(_native.Edge(name, call.device != "cpu"), None, None, None)
    try:
        return _native.EagerPipeline(definition)
    finally:
        pass_on_warnings()


def execute(
    pipeline: _native.EagerPipeline, call: Call, keys: Sequence[int] = ()
) -> list[_native.Batch]:
    try:
        return pipeline.run(call.data(), call.size, keys)
    finally:
        pass_on_warnings()
