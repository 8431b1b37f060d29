"""Pipelines whose samples are their own numbers."""

import numpy as np

from headrace import fn
from helpers import pipeline_of


def numbers(count, **reader):
    """The labels of a reader named "r"."""
    files = [__file__] * count
    return fn.readers.file(files=files, labels=list(range(count)), name="r", **reader)[1]


def reading(count=10, batch_size=4, options=None, **reader):
    return pipeline_of(
        lambda: numbers(count, **reader), batch_size=batch_size, num_threads=1, **(options or {})
    )


def counting(batches=3, **options):
    """Each epoch of its source has `batches` batches, which hold 10 * epoch + iteration."""

    def source(info):
        if info.iteration == batches:
            raise StopIteration
        return np.full(2, 10 * info.epoch_idx + info.iteration)

    return pipeline_of(lambda: fn.external_source(source, batch_info=True), **options)
