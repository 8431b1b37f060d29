"""What DALI 2.4 has and 1.53 lacks, or does in another way."""

import numpy as np
from sweep_case import Case, arrays

BORDERS = ["constant", "edge", "clamp", "reflect", "reflect_1001", "reflect_101", "wrap"]


def clahe_cases(fn):
    # Faint, so that the limit matters. Some sides divide by the tiles and some do not.
    shapes = [(37, 50), (24, 32), (24, 33), (3, 2)]
    for channels, luma_only in [(1, True), (3, True), (3, False)]:
        images = [a // 3 + 40 for a in arrays([(*s, channels) for s in shapes], np.uint8)]
        for limit in (0, 1.3, 40):

            def clahe(x, limit=limit, luma_only=luma_only):
                return fn.clahe(x, tiles_x=4, tiles_y=3, clip_limit=limit, luma_only=luma_only)

            yield Case(f"clahe {channels} {luma_only} {limit}", clahe, [images], ("HWC",))
    colours = arrays([(128, 160, 3)], np.uint8)
    yield Case(
        "clahe colours", lambda x: fn.clahe(x, tiles_x=1, tiles_y=2, clip_limit=2), [colours]
    )


def cases(dali):
    fn, types = dali.fn, dali.types
    yield from clahe_cases(fn)

    images = arrays([(5, 7, 3), (2, 2, 3)], np.uint8)
    for policy in BORDERS:

        def cut(x, policy=policy):
            box = {"start": [-8, -3, -1], "shape": [20, 9, 5], "axes": [0, 1, 2]}
            return (
                fn.slice(x, **box, out_of_bounds_policy=policy),
                fn.crop(x, crop=[9, 4], out_of_bounds_policy=policy, dtype=types.FLOAT),
            )

        yield Case(f"policy {policy}", cut, [images], ("HWC",))

    def fillers(x):
        named = {"shape": [2, 3], "layout": "HW"}
        made = fn.zeros(**named), fn.ones(**named), fn.full(np.float32(2), **named)
        return *made, fn.zeros_like(x), fn.ones_like(x), fn.full_like(x, np.uint8(7))

    yield Case("layouts of fillers", fillers, [images], ("HWC",), on_gpu=0)

    def renamed(x):
        blurred = fn.filter(x, np.float32([[0, 1, 0], [0, 0, 0], [0, 0, 0]]))
        halved = fn.tensor_resize(x, sizes=[2, 3], axes=[0, 1], interp_type=types.INTERP_NN)
        return blurred, fn.equalize(x), halved

    yield Case("new names", renamed, [arrays([(6, 9, 3)], np.uint8)], ("HWC",))

    for dtype in (np.int8, np.int32, np.int64, np.float32):
        operands = [[dtype([7, -7, 7, -7, 6, 0])], [dtype([3, 3, -3, -3, -2, 5])]]
        yield Case(f"remainder {dtype.__name__}", lambda a, b: a % b, operands)
    numbers = arrays([(9,)], np.int16)
    yield Case("bits", lambda x: (x << 3, x >> 2, ~x, abs(x)), [numbers])
