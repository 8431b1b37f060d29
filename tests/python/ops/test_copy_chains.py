"""Random chains of the operators that the graph merges into one copy."""

import random
from functools import partial

import numpy as np
import pytest

from headrace import fn, types
from helpers import run_graph, samples_of


def random_step(draw):
    """An operator that takes three channels, in HWC or CHW, and leaves them so."""
    bounds = draw.choice(
        [
            {"out_of_bounds_policy": "trim_to_shape"},
            {"out_of_bounds_policy": "pad", "fill_values": draw.choice([9, [7, 8, 300]])},
        ]
    )
    window = {"crop": (draw.randint(1, 40), draw.randint(1, 40)), "crop_pos_x": draw.random()}
    dtype = draw.choice([types.UINT8, types.INT16, types.FLOAT16, types.FLOAT])
    return draw.choice(
        [
            partial(fn.flip, horizontal=draw.randint(0, 1), vertical=draw.randint(0, 1)),
            partial(fn.crop, **window, **bounds),
            partial(
                fn.slice, start=[draw.randint(-3, 9), 1], shape=[draw.randint(0, 30), 17], **bounds
            ),
            partial(fn.cast, dtype=dtype),
            partial(
                fn.crop_mirror_normalize,
                mean=[10, 20, 30],
                std=[0.7, 1.3, 3],
                mirror=draw.randint(0, 1),
                dtype=dtype,
                output_layout=draw.choice(["HWC", "CHW"]),
                **draw.choice([{}, window | bounds]),
            ),
        ]
    )


@pytest.mark.parametrize("seed", range(60))
def test_fused_equals_unfused(device, seed):
    draw = random.Random(seed)
    steps = [random_step(draw) for _ in range(draw.randint(2, 4))]
    steps.append(partial(fn.transpose, perm=draw.sample(range(3), 3)))
    steps.append(partial(fn.slice, rel_start=0.3, axes=[draw.randrange(3)]))

    def every_stage(x):
        return [x := step(x) for step in steps]

    generator = np.random.default_rng(seed)
    batch = [generator.integers(0, 256, (h, w, 3), np.uint8) for h, w in [(33, 47), (5, 2), (0, 4)]]
    (fused,) = run_graph(lambda x: every_stage(x)[-1], batch, device=device, layout="HWC")
    unfused = run_graph(every_stage, batch, layout="HWC")[-1]
    assert fused.layout() == unfused.layout()
    for got, expected in zip(samples_of(fused), samples_of(unfused), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)
