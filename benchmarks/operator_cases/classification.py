from nvidia.dali import fn, types

from . import FLOAT_PICTURE, PICTURE, Case

NORMALIZE = {"mean": [124.0, 116.0, 104.0], "std": [58.0, 57.0, 57.0]}

CASES = [
    Case("cast to float", lambda x: fn.cast(x, dtype=types.FLOAT), (PICTURE,)),
    Case("cast to uint8", lambda x: fn.cast(x, dtype=types.UINT8), (FLOAT_PICTURE,)),
    Case("crop", lambda x: fn.crop(x, crop=[224, 224]), (PICTURE,), ("cpu",)),
    Case("slice", lambda x: fn.slice(x, rel_start=[0.1, 0.1], rel_shape=[0.9, 0.9]), (PICTURE,)),
    Case("flip", fn.flip, (PICTURE,)),
    Case("transpose", lambda x: fn.transpose(x, perm=[2, 0, 1]), (PICTURE,)),
    Case(
        "crop_mirror_normalize",
        lambda x: fn.crop_mirror_normalize(x, mirror=1, **NORMALIZE),
        (PICTURE,),
    ),
    Case("resize", lambda x: fn.resize(x, resize_shorter=256), (PICTURE,)),
    Case("random_resized_crop", lambda x: fn.random_resized_crop(x, size=224), (PICTURE,)),
]
