from typing import Any

from nvidia.dali import fn

from . import IMAGE, VOLUME, Case


def like_pillow(images: Any) -> Any:
    """DALI has no `match_pillow`, so its ordinary `resize` is the peer."""
    options = {"match_pillow": True} if "match_pillow" in (fn.resize.__doc__ or "") else {}
    return fn.resize(images, resize_shorter=256, **options)


CASES = [
    Case("resize with match_pillow", like_pillow, (IMAGE,), is_common=False),
    Case(
        "resize_crop_mirror",
        lambda x: fn.resize_crop_mirror(x, resize_shorter=256, crop=[224, 224], mirror=1),
        (IMAGE,),
        is_common=False,
    ),
    Case(
        "tensor_resize",
        lambda x: fn.experimental.tensor_resize(x, scales=[1, 0.7, 0.7, 0.7]),
        (VOLUME,),
        is_common=False,
    ),
]
