"""Operators that join, pad, paste, mask and reorder."""

import functools

import numpy as np
from sweep_case import Case, arrays

IMAGES = [(21, 34, 3), (40, 17, 3)]
VIDEOS = [(3, 9, 14, 3), (4, 8, 7, 3)]


def image_graphs(fn, types):
    def bound(operator, copies=1, **arguments):
        return lambda x: operator(*[x] * copies, **arguments)

    for axis in (0, 1, -1):
        yield f"cat {axis}", lambda x, axis=axis: fn.cat(x, fn.flip(x), x, axis=axis)
        yield f"stack {axis}", lambda x, axis=axis: fn.stack(x, fn.flip(x), axis=axis)
    yield "cat by name", bound(fn.cat, 2, axis_name="W")
    yield "stack by name", bound(fn.stack, 2, axis=1, axis_name="D")
    yield "squeeze", lambda x: fn.squeeze(x[:1, :, :1], axis_names="HC")
    yield "copy", fn.copy
    yield "cast_like", lambda x: fn.cast_like(x, np.int8(1))
    yield "pad", bound(fn.pad, fill_value=2.6)
    yield "pad aligned", bound(fn.pad, axis_names="WH", align=[8, 5], fill_value=-1)
    yield "pad to a shape", bound(fn.pad, axes=[0, 2], shape=[30, 4], fill_value=7)
    yield "pad to a shape or the batch", bound(fn.pad, shape=[-1, 20, 1], align=[3, 1, 1])
    yield "erase", bound(fn.erase, anchor=[1.6, 2, -3, 9], shape=[9.6, 8, 8, 99], fill_value=9.7)
    yield "erase channels", bound(fn.erase, shape=[5, 6], axes=[1, 0], fill_value=[1, 2, 3])
    yield "erase without a fill", bound(fn.erase, anchor=[1, 2], shape=[5, 6], fill_value=[])
    fractions = {"anchor": [0.45, 0.1], "shape": [0.35, 0.7], "axis_names": "WH"}
    yield "erase centred", bound(fn.erase, normalized=True, centered_anchor=True, **fractions)
    yield "erase mixed", bound(fn.erase, anchor=[0.3, 0.2], shape=[7, 9], normalized_anchor=True)
    yield "reinterpret", bound(fn.reinterpret, dtype=types.INT8)
    yield "reinterpret flat", bound(fn.reinterpret, dtype=types.UINT16, shape=[-1], layout="X")
    yield "permute_batch", bound(fn.permute_batch, indices=[1, 1])
    relative = {
        "in_anchors_rel": np.float32([[0.12, 0.3], [0.5, 0.05]]),
        "shapes_rel": np.float32([[0.24, 0.4], [0.33, 0.61]]),
        "out_anchors_rel": np.float32([[0.12, 0.2], [0.17, 0.33]]),
    }
    yield "multi_paste", bound(fn.multi_paste, 2, output_size=[33, 47], **relative)
    starts = np.int32([[3, 2], [9, 0]])
    mosaic = {"in_ids": [1, 0], "in_anchors": starts, "out_anchors": starts[::-1].copy()}
    yield "mosaic", bound(fn.multi_paste, output_size=[50, 40], dtype=types.INT32, **mosaic)


def cases(dali):
    fn, types, partial = dali.fn, dali.types, functools.partial
    for dtype in (np.uint8, np.int16, np.float32):
        batch, suffix = arrays(IMAGES, dtype), dtype.__name__
        for name, graph in image_graphs(fn, types):
            yield Case(f"{name} {suffix}", graph, [batch], ("HWC",))
        for angle in (0.0, 0.7, -2.0):
            grid = partial(fn.grid_mask, tile=7, ratio=0.4, angle=angle, shift_x=1.3, shift_y=-0.4)
            yield Case(f"grid_mask {angle} {suffix}", grid, [batch], ("HWC",), outliers=0.003)
        for name, graph in {
            "element_extract": partial(fn.element_extract, element_map=[2, 0]),
            "sequence_rearrange": partial(fn.sequence_rearrange, new_order=[2, 2, 0, 1, 0]),
            "erase frames": partial(fn.erase, anchor=[1, 2, 3], shape=[1, 4, 3]),
        }.items():
            yield Case(f"{name} {suffix}", graph, [arrays(VIDEOS, dtype)], ("FHWC",))
        for name, graph in {
            "zeros_like": fn.zeros_like,
            "ones_like": partial(fn.ones_like, dtype=types.FLOAT),
            "full_like": lambda x: fn.full_like(x, np.float32([1.5, 2, 100])),
            "full": lambda x: fn.full(x[0, :2], shape=[4, 2, 3]),
            "ones": lambda x: fn.ones(shape=x.shape(dtype=types.INT32)),
        }.items():
            yield Case(f"{name} {suffix}", graph, [batch], ("HWC",), on_gpu=0)

        masks = [(sample[..., 0].astype(np.int64) % 7).astype(dtype) for sample in batch]
        for axis in (0, 1, -1):
            graph = partial(fn.one_hot, num_classes=6, axis=axis, axis_name="C", off_value=0.1)
            yield Case(f"one_hot {axis} {suffix}", graph, [masks], ("HW",))

    for ratio, x, least in [(1.0, 0.5, 0.0), (1.7, 0.3, 0.0), (2.3, 1.0, 60.5)]:
        place = {"ratio": ratio, "paste_x": x, "paste_y": 0.77, "min_canvas_size": least}
        graph = partial(fn.paste, fill_value=[123, 117, 104], **place)
        yield Case(f"paste {ratio}", graph, [arrays(IMAGES, np.uint8)], ("HWC",))
