"""Runs branches on the GPU with and without fusing them."""

import io

import numpy as np

from headrace import fn, pipeline_def
from headrace.auto_aug.core import select
from helpers import samples_of


def images_of(seed, count, channels=3, dtype=np.uint8, frames=()):
    """Of many sizes and ranges, some of one level."""
    rng = np.random.default_rng(seed)
    images = []
    for i in range(count):
        low, high = sorted(rng.integers(0, 256, 2))
        shape = (*frames, *rng.integers(1, 40, 2), channels)
        images.append(rng.integers(low, (high if i % 5 else low) + 1, shape).astype(dtype))
    return images


def run_branches(branches, images, layout="HWC", fuses=True, origin="gpu"):
    """Sample i takes branch i, in turns, with a number of its own. Also gives the explanation."""

    @pipeline_def(batch_size=len(images), num_threads=2)
    def graph():
        x = fn.external_source(lambda: images, layout=layout, device=origin).gpu()
        index = fn.external_source(lambda: np.arange(len(images), dtype=np.int32))
        result = select(branches, index % len(branches), x, index * 0.37)
        # With a split that no merge closes, the graph stays as it was written.
        return result if fuses else (result, fn._conditional.split(index, predicate=index < 1)[0])

    pipe = graph()
    pipe.explain(file=(text := io.StringIO()))
    return samples_of(pipe.run()[0]), text.getvalue()


def assert_unchanged_by_fusing(branches, images, layout="HWC", origin="gpu"):
    fused, explanation = run_branches(branches, images, layout, origin=origin)
    plain, plain_explanation = run_branches(branches, images, layout, fuses=False)
    assert "fused" in explanation
    assert "fused" not in plain_explanation
    for ours, theirs in zip(fused, plain, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    return fused
