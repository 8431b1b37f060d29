"""The operators of `fn`, run at once on TensorLists.

An input may also be a list of samples, or an array whose first axis counts them. An operator
without inputs takes a `batch_size`. Readers give iterators, and `rng_state` has the random ones.
"""

from typing import Any as _Any

from ..._eager.tensor_lists import operators as _operators
from ..._eager.tensor_lists.arithmetic import arithmetic as arithmetic
from ..._eager.tensor_lists.operators import rng_state as rng_state
from ..._graph import catalog as _catalog
from ..._graph import namespace as _namespace
from . import math as math

_WRITTEN_BY_HAND = ("arithmetic", "math", "rng_state")
_tree = _namespace.Namespace(
    __name__, _catalog.function_path, _operators.make_function, _operators.needs_no_generator
)


def __getattr__(name: str) -> _Any:
    return _tree.get(__name__, name)


def __dir__() -> list[str]:
    return _tree.names(__name__)
