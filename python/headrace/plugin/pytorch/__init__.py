"""Feeds PyTorch."""

from ...tensors._torch import to_torch_type
from ..base_iterator import LastBatchPolicy
from ..base_iterator import _DaliBaseIterator as _DaliBaseIterator
from . import experimental
from . import fn as fn  # not in __all__: `import *` must not hide the main `fn`
from ._iterators import DALIClassificationIterator, DALIGenericIterator, DALIRaggedIterator
from ._tensors import feed_ndarray
from .fn import TorchPythonFunction

__all__ = [
    "DALIClassificationIterator",
    "DALIGenericIterator",
    "DALIRaggedIterator",
    "LastBatchPolicy",
    "TorchPythonFunction",
    "experimental",
    "feed_ndarray",
    "to_torch_type",
]
