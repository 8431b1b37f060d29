"""Runs a reader for one epoch."""

import numpy as np

from headrace import Pipeline


def build(reader, batch_size=1, **arguments):
    pipe = Pipeline(batch_size=batch_size, num_threads=2, seed=1)
    with pipe:
        outputs = reader(name="reader", **arguments)
        pipe.set_outputs(*(outputs if isinstance(outputs, (list, tuple)) else [outputs]))
    pipe.build()
    return pipe


def epoch(reader, **arguments):
    """For each sample, a list with an array for each output."""
    pipe = build(reader, **arguments)
    return [
        [np.array(batch.as_cpu()[0]) for batch in pipe.run()]
        for _ in range(pipe.epoch_size("reader"))
    ]


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(found, expected)
