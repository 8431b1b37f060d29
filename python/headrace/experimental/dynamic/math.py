"""The functions of `headrace.math`, on tensors and batches."""

from ..._direct.expressions import math_functions as _math_functions
from ..._dynamic.data import apply as _apply

globals().update(_math_functions(__name__, _apply))
