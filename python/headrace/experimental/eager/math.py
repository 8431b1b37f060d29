"""The functions of `headrace.math`, on TensorLists."""

from ..._eager.tensor_lists.arithmetic import apply as _apply
from .._math import math_functions as _math_functions

globals().update(_math_functions(__name__, _apply))
