"""Whether work that names a GPU will run on one."""

import os

from .. import _native


def cpu_is_forced() -> bool:
    return os.environ.get("HEADRACE_DEVICE") == "cpu"


def has_gpu() -> bool:
    return not cpu_is_forced() and _native.gpu_count() > 0
