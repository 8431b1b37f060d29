"""The operators that a run carries out in Python: the ends of an `if`, and Python functions."""

from collections.abc import Sequence

import numpy as np

from ... import _native
from ..._base.devices import cpu_is_forced
from ..._callbacks.function import Function
from ..._eager import cache
from ..._eager.call import Call, Resources
from ..._eager.evaluation import Value
from ...errors import Error
from ...tensors._sample import TensorCPU


def split(call: Call, positions: Sequence[int], resources: Resources) -> list[Value]:
    """The operator itself divides the positions, so that it judges conditions as in a graph."""
    whole = Value(call.inputs[0], positions)
    numbers = _native.from_buffer(np.array(positions, np.int32)).split()
    sides = cache.run(call._replace(device="cpu", inputs=[numbers]), resources)
    chosen = [
        [TensorCPU._wrap(side.sample(i)).__array__().item() for i in range(len(side))]
        for side in sides
    ]
    return [Value(whole.at(each), each) for each in chosen]


def merge(parts: Sequence[Value]) -> Value:
    samples = {p: part.batch.sample(i) for part in parts for i, p in enumerate(part.positions)}
    if len({(len(s.shape), s.dtype, s.layout, s.is_text) for s in samples.values()}) > 1:
        found = (TensorCPU._wrap(part.batch.sample(0)) for part in parts)
        raise Error(
            "both branches must give the same type, number of axes and layout, but they give "
            + " and ".join(
                "text"
                if t._handle.is_text
                else f'{t.dtype} with {t.ndim()} axes and layout "{t.layout()}"'
                for t in found
            )
        )
    positions = sorted(samples)
    return Value(_native.Batch.of([samples[position] for position in positions]), positions)


def call_function(function: Function, call: Call, resources: Resources) -> list[_native.Batch]:
    """On the caller's thread, where a debugger can follow it."""
    inputs = [batch.clone(to_host=False) for batch in call.inputs]  # it may change them
    gpu_id = None if cpu_is_forced() else call.gpu_id(resources)
    outputs = function.apply(inputs, call.size, gpu_id)
    for i, batch in enumerate(outputs):
        if len(batch) != call.size:
            raise Error(
                f"{call.display_name}: result {i} has {len(batch)} samples, not {call.size}"
            )
    return [
        cache.moved(batch.with_layout(layout or ""), call.device, resources).clone(to_host=False)
        for batch, layout in zip(outputs, function.layouts, strict=True)
    ]
