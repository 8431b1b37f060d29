from typing import Any

import numpy as np
from nvidia.dali import fn

from . import FLOAT_IMAGE, IMAGE, VOLUME, Case, Data


def classes_below(count: int) -> Any:
    return lambda shape: np.random.default_rng(1).integers(0, count, shape)


PLANE = Data((375, 500, 1), (1080, 1920, 1), np.uint8, "HWC")
FLOAT_PLANE = Data((375, 500), (720, 1280), np.float32, "HW")
MASK = Data((256, 256), (512, 512), np.uint8, "HW", classes_below(21))
LABEL = Data((1,), (1,), np.int32, make=classes_below(1000))
VIDEO = Data((8, 224, 224, 3), (16, 360, 640, 3), np.uint8, "FHWC")
BOXES = {"anchor": [0.1, 0.2, 0.6, 0.5], "shape": [0.3, 0.3, 0.2, 0.4], "normalized": True}


def mosaic(x: Any) -> Any:
    corners = np.float32([[0, 0], [0, 0.5], [0.5, 0], [0.5, 0.5]])
    halves = np.full((4, 2), 0.5, np.float32)
    return fn.multi_paste(x, in_ids=[0, 1, 2, 3], shapes_rel=halves, out_anchors_rel=corners)


def rare(name: str, graph: Any, data: Data, devices: tuple[str, ...] = ("cpu", "gpu")) -> Case:
    return Case(name, graph, (data,), devices, is_common=False)


CASES = [
    Case("cat of channels", lambda x, y: fn.cat(x, y, axis=2), (IMAGE, PLANE)),
    Case("cat side by side", lambda x, y: fn.cat(x, y, axis=1), (IMAGE, IMAGE)),
    Case("stack", lambda x, y: fn.stack(x, y), (VOLUME, VOLUME)),
    Case("stack as channels", lambda *xs: fn.stack(*xs, axis=2), (FLOAT_PLANE,) * 3),
    Case("squeeze", lambda x: fn.squeeze(x, axes=[0]), (VOLUME,), ("cpu",)),
    Case("pad", lambda x: fn.pad(x, axis_names="HW", align=[64, 100]), (FLOAT_IMAGE,)),
    Case("pad bytes", lambda x: fn.pad(x, axis_names="HW", align=[64, 256]), (IMAGE,)),
    Case("erase", lambda x: fn.erase(x, fill_value=[124, 116, 104], **BOXES), (IMAGE,)),
    Case("paste", lambda x: fn.paste(x, ratio=1.6, fill_value=[123, 117, 104]), (IMAGE,)),
    Case("one_hot of masks", lambda x: fn.one_hot(x, num_classes=21), (MASK,)),
    Case("one_hot to planes", lambda x: fn.one_hot(x, num_classes=21, axis=0), (MASK,)),
    Case("one_hot of labels", lambda x: fn.one_hot(x, num_classes=1000), (LABEL,), ("cpu",)),
    rare("copy", fn.copy, IMAGE),
    rare("ones_like", fn.ones_like, FLOAT_IMAGE, ("cpu",)),
    rare("multi_paste", mosaic, IMAGE),
    rare("grid_mask", lambda x: fn.grid_mask(x, tile=60, angle=0.3), IMAGE),
    rare("element_extract", lambda x: fn.element_extract(x, element_map=[0, 7]), VIDEO, ("cpu",)),
    rare(
        "sequence_rearrange",
        lambda x: fn.sequence_rearrange(x, new_order=[*range(7, -1, -1)]),
        VIDEO,
    ),
    rare("permute_batch", lambda x: fn.permute_batch(x, indices=fn.batch_permutation()), IMAGE),
]

# DALI has neither.
if hasattr(fn, "mixup"):
    CASES += [
        rare("mixup", lambda x: fn.mixup(x, 1, num_classes=1000), IMAGE),
        rare("mixup of floats", lambda x: fn.mixup(x, 1, num_classes=1000), FLOAT_IMAGE),
        rare("cutmix", lambda x: fn.cutmix(x, 1, num_classes=1000), IMAGE),
    ]
