from nvidia.dali import fn, types

from . import FLOAT_IMAGE, IMAGE, Case

NORMALIZE = {"mean": [124.0, 116.0, 104.0], "std": [58.0, 57.0, 57.0]}

CASES = [
    Case("cast to float", lambda x: fn.cast(x, dtype=types.FLOAT), (IMAGE,)),
    Case("cast to uint8", lambda x: fn.cast(x, dtype=types.UINT8), (FLOAT_IMAGE,)),
    Case("crop", lambda x: fn.crop(x, crop=[224, 224]), (IMAGE,), ("cpu",)),
    Case("slice", lambda x: fn.slice(x, rel_start=[0.1, 0.1], rel_shape=[0.9, 0.9]), (IMAGE,)),
    Case("flip", fn.flip, (IMAGE,)),
    Case("transpose", lambda x: fn.transpose(x, perm=[2, 0, 1]), (IMAGE,)),
    Case(
        "crop_mirror_normalize",
        lambda x: fn.crop_mirror_normalize(x, mirror=1, **NORMALIZE),
        (IMAGE,),
    ),
    Case("resize", lambda x: fn.resize(x, resize_shorter=256), (IMAGE,)),
    Case("random_resized_crop", lambda x: fn.random_resized_crop(x, size=224), (IMAGE,)),
]
