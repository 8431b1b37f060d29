"""The pipelines behind all `Video` objects. Any thread may call them."""

import functools
import os
from collections.abc import Mapping
from typing import Any

from .. import _native, fn
from .._base.cores import available_cores
from .._base.origin import without_origin
from ..errors import Error
from ..pipeline import Pipeline
from ..pipeline._function import CallableGraph
from ..tensors._batch import wrap_output

Options = tuple[tuple[str, Any], ...]


@functools.lru_cache(maxsize=16)
def _graph(
    _process: int, is_path: bool, gpu_id: int | None, resizing: Options | None
) -> CallableGraph:
    """By process too, since a forked one has none of its parent's threads."""
    with Pipeline(1, available_cores(), gpu_id, seed=0) as pipeline:
        source, frames = (fn.external_source(name=n, no_copy=True) for n in ("source", "frames"))
        read = fn.io.video.read if is_path else fn.decoders.video
        clip = read(source, frames=frames, device="cpu" if gpu_id is None else "mixed")
        if resizing is not None:
            clip = fn.resize(clip, size=fn.external_source(name="size"), **dict(resizing))
    return CallableGraph(pipeline, clip)


def decode(
    inputs: Mapping[str, Any], is_path: bool, gpu_id: int | None, resizing: Options | None
) -> Any:
    """A batch of one clip, from a "source", its "frames" and, with `resizing`, a "size"."""
    graph = _graph(os.getpid(), is_path, gpu_id, resizing)
    try:
        output = graph([{name: _native.from_buffer(value) for name, value in inputs.items()}])
    except Error as error:
        cause = without_origin(error).partition(": ")[2]  # without the operator's name
        raise type(error)(cause.removeprefix("sample 0: ")) from None
    return wrap_output(output, gpu_id is not None)
