"""Another name under which scripts import what `backend` has, and DALI pickles its enums."""

import sys

from . import tfrecord, types
from .backend import *  # noqa: F403
from .backend import __all__ as __all__

__path__: list[str] = []  # it has these two submodules
sys.modules.update({f"{__name__}.types": types, f"{__name__}.tfrecord": tfrecord})
