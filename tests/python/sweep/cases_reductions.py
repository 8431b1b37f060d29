from functools import partial

import numpy as np
from sweep_case import Case, arrays

SHAPES = [(3, 37, 3), (40, 5, 3)]
CHOICES = [{}, {"axes": []}, {"axes": [0, -1], "keep_dims": True}, {"axis_names": "HW"}]


def cases(dali):
    fn, types = dali.fn, dali.types
    for dtype in "uint8", "int16", "uint32", "float32":
        data = [arrays(SHAPES, dtype)]
        for options in CHOICES:

            def statistics(x, options=options):
                names = "sum", "mean", "min", "max", "mean_square", "rms"
                return [getattr(fn.reductions, name)(x, **options) for name in names]

            def spreads(x, options=options):
                mean = fn.reductions.mean(x, **options)
                return [
                    fn.reductions.variance(x, mean, **options),
                    fn.reductions.std_dev(x, mean, **options),
                ]

            atol = {"int16": 0.01}.get(dtype, 0)
            yield Case(f"statistics {dtype} {options}", statistics, data, ("HWC",), atol, 1e-5)
            if options.get("axes") != []:
                yield Case(f"spreads {dtype} {options}", spreads, data, ("HWC",), rtol=1e-5)

        for options in [
            {},
            {"axis_names": "HW", "ddof": 1, "epsilon": 0.1},
            {"axes": [0, 1], "batch": True},
            {"axes": [1], "mean": 0.5},
            {"stddev": 3e4, "scale": 1e-5, "shift": 2.0},
            {"mean": np.float32([[[0.1, 0.2, 0.3]]])},
        ]:
            graph = partial(fn.normalize, **options)
            yield Case(f"normalize {dtype} {options}", graph, data, ("HWC",), 1e-4, 1e-5)
        graph = partial(fn.normalize, dtype=types.UINT8, scale=64.0, shift=128.0)
        yield Case(f"normalize {dtype} to uint8", graph, data, ("HWC",), atol=1)

    bytes_ = [arrays(SHAPES, "uint8")]
    yield Case("sum wraps", partial(fn.reductions.sum, dtype=types.UINT8), bytes_)
    rounded = partial(fn.reductions.mean, dtype=types.UINT8, axes=[1])
    yield Case("mean rounds", rounded, bytes_, on_dali=False)  # DALI's sum overflows
