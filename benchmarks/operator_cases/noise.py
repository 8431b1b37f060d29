from nvidia.dali import fn

from . import IMAGE, VOLUME, Case

RARE_ON_CPU = {"devices": ("cpu",), "is_common": False}

CASES = [
    Case("random.normal", fn.random.normal, (VOLUME,)),
    Case("noise.gaussian", lambda x: fn.noise.gaussian(x, stddev=9.0), (IMAGE,), is_common=False),
    Case("noise.salt_and_pepper", fn.noise.salt_and_pepper, (IMAGE,), is_common=False),
    Case("noise.shot", fn.noise.shot, (IMAGE,), is_common=False),
    Case("random.beta", lambda: fn.random.beta(alpha=0.2, shape=[4096]), (), **RARE_ON_CPU),
    Case(
        "random.choice", lambda: fn.random.choice(9, p=[1 / 9] * 9, shape=[4096]), (), **RARE_ON_CPU
    ),
]
