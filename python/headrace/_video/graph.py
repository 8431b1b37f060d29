"""The pipelines behind all `Video` objects. Any thread may call them."""

import functools
import os
from collections.abc import Mapping
from typing import Any

from .. import _native, fn
from .._base.cores import available_cores
from .._base.origin import pass_on_warnings
from ..errors import Error
from ..pipeline import Pipeline
from ..pipeline._definition import Parts, make_definition
from ..tensors._batch import wrap_output

Options = tuple[tuple[str, Any], ...]


@functools.lru_cache(maxsize=16)
def _pipeline(
    _process: int, is_path: bool, gpu_id: int | None, resizing: Options | None
) -> tuple[_native.EagerPipeline, list[str]]:
    """By process too, since a forked one has none of its parent's threads."""
    with Pipeline(1, available_cores(), gpu_id, seed=0) as pipeline:
        source, frames = (fn.external_source(name=n, no_copy=True) for n in ("source", "frames"))
        read = fn.io.video.read if is_path else fn.decoders.video
        clip = read(source, frames=frames, device="cpu" if gpu_id is None else "mixed")
        if resizing is not None:
            clip = fn.resize(clip, size=fn.external_source(name="size"), **dict(resizing))
    parts = Parts.of(pipeline._headrace.graph, [clip], [])
    definition = make_definition(pipeline._headrace.options, parts)
    return _native.EagerPipeline(definition), list(parts.feeders)


def decode(
    inputs: Mapping[str, Any], is_path: bool, gpu_id: int | None, resizing: Options | None
) -> Any:
    """A batch of one clip, from a "source", its "frames" and, with `resizing`, a "size"."""
    pipeline, names = _pipeline(os.getpid(), is_path, gpu_id, resizing)
    batches = [_native.Batch.of([_native.from_buffer(inputs[name])]) for name in names]
    try:
        (output,) = pipeline.run(batches, 1, [])
    except Error as error:
        # The caller made no graph.
        text = str(error).partition("\nThe operator was added at:")[0].partition(": ")[2]
        raise type(error)(text.removeprefix("sample 0: ")) from None
    pass_on_warnings()
    return wrap_output(output, gpu_id is not None)
