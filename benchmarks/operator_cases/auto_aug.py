import numpy as np
from nvidia.dali.auto_aug import auto_augment, rand_augment, trivial_augment

from . import Case, Data

CROP = Data((224, 224, 3), (224, 224, 3), np.uint8, "HWC")

CASES = [
    Case("auto_augment", auto_augment.auto_augment, (CROP,), has_conditions=True),
    Case(
        "rand_augment", lambda x: rand_augment.rand_augment(x, 2, 9), (CROP,), has_conditions=True
    ),
    Case("trivial_augment", trivial_augment.trivial_augment_wide, (CROP,), has_conditions=True),
]
