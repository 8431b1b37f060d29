"""The operators on boxes, points and polygons that draw no numbers."""

from functools import partial
from itertools import product

import numpy as np
from sweep_case import Case, arrays

COUNTS = (7, 0, 1, 40)


def grid_of_anchors():
    """Many of them tie for a small box, but for rounding."""
    return [
        float(np.clip((cell + 0.5) / cells + sign * side / 2, 0, 1))
        for cells, width, height in [(19, 0.1, 0.1), (10, 0.4, 0.2), (5, 0.3, 0.6), (1, 0.9, 0.9)]
        for y, x in product(range(cells), repeat=2)
        for sign in (-1, 1)
        for cell, side in ((x, width), (y, height))
    ]


def cases(dali):
    fn = dali.fn
    corners = [np.sort(a, 1).reshape(-1, 4) for a in arrays([(n, 2, 2) for n in COUNTS], "f4")]
    sized = [np.hstack([box[:, :2], box[:, 2:] - box[:, :2]]) for box in corners]
    labels = [np.arange(1, n + 1, dtype=np.int32) for n in COUNTS]
    flags = [np.array(flag, np.int32) for flag in (1, 1, 0, 1)]

    for ltrb, boxes in ((True, corners), (False, sized)):
        for vertical in (0, 1):
            flip = partial(fn.bb_flip, ltrb=ltrb, vertical=vertical)
            yield Case(
                f"bb_flip {ltrb=} {vertical=}",
                lambda x, on, flip=flip: flip(x, horizontal=on),
                [boxes, flags],
                atol=1e-6,
            )
        paste = partial(fn.bbox_paste, ltrb=ltrb, ratio=2.7, paste_x=0.2)
        yield Case(f"bbox_paste {ltrb=}", paste, [boxes], atol=1e-6, on_gpu=0)

    for layout in ("x", "xy", "yx", "xyz", "zxy"):
        flip = partial(fn.coord_flip, layout=layout, flip_z=1, center_x=3.0, center_z=-1.0)
        points = arrays([(n, len(layout)) for n in (7, 1, 300, 40)], "f4")
        graph = lambda x, on, flip=flip: flip(x, flip_y=on)  # noqa: E731
        yield Case(f"coord_flip {layout}", graph, [points, flags], atol=1e-6)

    small = [np.hstack([box[:, :2], box[:, :2] + box[:, 2:] / 9]) for box in sized]
    encodings = {
        "plain": {},
        "strict": {"criteria": 0.8},
        "loose": {"criteria": 0.0},
        "offsets": {"offset": True, "scale": 300.0, "stds": [0.1, 0.1, 0.2, 0.2]},
        "means": {"offset": True, "means": [0.1, 0.2, 0.3, 0.4]},
    }
    for (name, options), boxes in product(encodings.items(), (corners, small)):
        encode = partial(fn.box_encoder, anchors=grid_of_anchors(), **options)
        title = f"box_encoder {name} {'small' if boxes is small else 'large'}"
        yield Case(title, encode, [boxes, labels], atol=2e-4, rtol=1e-5, on_gpu=2)

    canvases = {"grown": {}, "kept": {"keep_size": True}, "given": {"size": [90.0, 300.0]}}
    turns = [*product((0.0, 17.0, 90.0, -130.0, 200.0), ("expand", "halfway", "fixed"))]
    turns += [(45.0, "expand"), (-135.0, "expand")]  # ties for the other modes
    for (angle, mode), canvas in product(turns, canvases):
        options = {"angle": angle, "mode": mode, "remove_threshold": 0.4, **canvases[canvas]}
        rotate = partial(fn.bbox_rotate, input_shape=[101, 200, 3], **options)
        title = f"bbox_rotate {angle} {mode} {canvas}"
        yield Case(title, rotate, [corners, labels], atol=1e-5, on_gpu=0)
    options = {"bbox_layout": "xyWH", "bbox_normalized": False, "shape_layout": "WH"}
    rotate = partial(fn.bbox_rotate, angle=61.0, input_shape=[90, 75], **options)
    yield Case("bbox_rotate pixels", rotate, [[box * 70 for box in sized]], atol=1e-3, on_gpu=0)

    polygons = np.array([[0, 0, 3], [2, 3, 7], [1, 7, 10], [4, 10, 15]], np.int32)
    ids = [np.array(chosen, np.int32) for chosen in ([4, 0], [], [0, 1, 4])]
    for reindex, dtype in product((False, True), ("f4", "i2")):
        select = partial(fn.segmentation.select_masks, reindex_masks=reindex)
        batches = [ids, [polygons] * 3, arrays([(15, 2)] * 3, dtype)]
        yield Case(f"select_masks {reindex=} {dtype}", select, batches, on_gpu=0)
