"""Data sets as the inputs of a pipeline's external sources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import tensorflow as tf

from ..._base.missing import suggestion
from ...errors import BadTypeError, BadValueError
from ...pipeline._definition import Parts
from ...tensors._batch import TensorListCPU


class Input:
    """A data set for an external source, with how to read it.

    Parameters
    ----------
    dataset : tf.data.Dataset
        Each element is one tensor.
    layout : str, optional
        That of the samples. By default the external source's.
    batch : bool or None
        Whether an element is a batch and not a sample. None leaves it to the external source.
    """

    def __init__(self, dataset: Any, *, layout: str | None = None, batch: bool | None = False):
        if not isinstance(dataset, tf.data.Dataset):
            raise BadTypeError(f"an input must be a tf.data.Dataset, not {dataset!r:.80}")
        self.dataset = dataset
        self.layout = layout
        self.batch = batch


class Feed(NamedTuple):
    """Each element of `batches` is a batch for the named source, as a tuple of tensors."""

    name: str
    layout: str | None
    batches: Any

    def take_batch(self, arrays: Iterator[Any]) -> TensorListCPU:
        """From as many of the arrays as an element has tensors."""
        data = next(arrays)
        if len(self.batches.element_spec) > 1:
            rows = zip(data, next(arrays), next(arrays), strict=True)
            data = [row[: shape[:rank].prod()].reshape(shape[:rank]) for row, shape, rank in rows]
        return TensorListCPU(data, self.layout)


def _batches(name: str, given: Input, is_batched: bool, batch_size: int) -> Any:
    spec = given.dataset.element_spec
    if not isinstance(spec, tf.TensorSpec) or spec.dtype == tf.string:
        raise BadTypeError(f'each element of input "{name}" must be a tensor of numbers: {spec}')
    if is_batched:
        return given.dataset.map(lambda batch: (batch,))
    # Samples may differ in shape, so they travel as padded rows.
    rows = given.dataset.map(lambda x: (tf.reshape(x, [-1]), tf.shape(x), tf.rank(x)))
    return rows.padded_batch(batch_size, drop_remainder=True)


def make_feeds(input_datasets: Any, parts: Parts, batch_size: int) -> list[Feed]:
    if not isinstance(input_datasets, Mapping):
        raise BadTypeError(f"`input_datasets` must be a dict, not {input_datasets!r:.80}")
    unfed = [name for name, feeder in parts.feeders.items() if feeder.callback is None]
    feeds = []
    for name, value in input_datasets.items():
        if not isinstance(name, str):
            raise BadTypeError(f"the keys of `input_datasets` must be names, not {name!r:.80}")
        given = value if isinstance(value, Input) else Input(value)
        if name not in unfed:
            raise BadValueError(
                f'`input_datasets` has "{name}", but no output needs an external source of that '
                f"name without a `source`{suggestion(name, unfed)}"
            )
        is_batched = parts.feeders[name].takes_batches if given.batch is None else given.batch
        feeds.append(Feed(name, given.layout, _batches(name, given, is_batched, batch_size)))
    if missing := [name for name in unfed if name not in input_datasets]:
        raise BadValueError(
            f'external source "{missing[0]}" needs a `source`, or a `name` in `input_datasets`'
        )
    return feeds
