"""Keeps the pipelines of recent calls.

Only built-in operators that read no data set come here. They have no state, and their random
numbers follow from each call's keys, so what is kept changes no result.
"""

import functools
import os
import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence

import numpy as np

from .. import _native
from .._graph.catalog import get_schema
from .call import INPUT, Call, Resources, build, execute

MOST_PIPELINES = 128
_MOST_WITH_SPARE_MEMORY = 32  # when a new one is built, older ones than these give theirs back
_NUMBER_TYPES: dict[str, type[np.generic]] = {"float": np.float32, "int": np.int64}


class _Cache:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        # The one that was used last is at the end.
        self._pipelines: OrderedDict[Hashable, _native.EagerPipeline] = OrderedDict()

    def __len__(self) -> int:
        return len(self._pipelines)

    def get(self, call: Call, resources: Resources) -> _native.EagerPipeline:
        max_batch_size = 1 << (call.size - 1).bit_length()
        key = (call.identity(resources), max_batch_size)
        with self._lock:
            if (pipeline := self._pipelines.get(key)) is not None:
                self._pipelines.move_to_end(key)
                return pipeline
        pipeline = build(call, resources, max_batch_size)
        with self._lock:
            self._pipelines[key] = pipeline
            older = list(self._pipelines.values())[:-_MOST_WITH_SPARE_MEMORY]
            if len(self._pipelines) > MOST_PIPELINES:
                self._pipelines.popitem(last=False)
        for each in older:
            each.release_unused_memory()
        return pipeline


pipelines = _Cache()
os.register_at_fork(after_in_child=pipelines.clear)


@functools.cache
def _feedable(schema_name: str) -> dict[str, type[np.generic]]:
    """The arguments that are one number, and may differ between samples."""
    return {
        info.name: _NUMBER_TYPES[info.kind]
        for info in get_schema(schema_name).arguments
        if info.per_sample and not info.is_list and info.kind in _NUMBER_TYPES
    }


def _with_numbers_as_data(call: Call) -> Call:
    """So that a loop over angles or indices needs one pipeline, not one for each value."""
    feedable = _feedable(call.schema.name)
    names = [
        name for name, values in call.constants.items() if name in feedable and len(values) == 1
    ]
    if not names:
        return call
    constants, per_sample = dict(call.constants), dict(call.per_sample)
    for name in names:
        number = _native.from_buffer(feedable[name](constants.pop(name)[0]))
        per_sample[name] = _native.Batch.of([number] * call.size)
    return call._replace(constants=constants, per_sample=per_sample)


def run(call: Call, resources: Resources, keys: Sequence[int] = ()) -> list[_native.Batch]:
    call = _with_numbers_as_data(call)
    return execute(pipelines.get(call, resources), call, keys)


def moved(batch: _native.Batch, device: str, resources: Resources) -> _native.Batch:
    """The batch itself if it is on that device, or else a copy there."""
    gpu_id = batch.gpu_id
    if device == "cpu":
        return batch if gpu_id is None else batch.clone(to_host=True)
    if len(batch) == 0 or (gpu_id is not None and resources.device_id in (None, gpu_id)):
        return batch
    return run(Call(get_schema(INPUT), "gpu()", "gpu", [batch], {}, {}, len(batch)), resources)[0]
