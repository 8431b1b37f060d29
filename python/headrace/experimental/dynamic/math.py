"""The functions of `headrace.math`, on tensors and batches."""

from ..._eager.dynamic.data import apply as _apply
from .._math import math_functions as _math_functions

globals().update(_math_functions(__name__, _apply))
