"""The functions of `headrace.math`, on TensorLists."""

from ..._eager.expressions import math_functions as _math_functions
from ..._eager.tensor_lists.arithmetic import apply as _apply

globals().update(_math_functions(__name__, _apply))
