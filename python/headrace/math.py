"""Element-wise functions of data nodes.

Operands may be nodes, numbers or arrays, and are broadcast as in NumPy. `abs`, `pow`, `min`, `max`
and `clamp` keep integers; the other functions give float32 for them.
"""

from typing import Any as _Any

from ._graph.node import DataNode as _DataNode
from ._graph.node import apply as _apply


def abs(input: _Any) -> _DataNode:
    """The absolute value."""
    return _apply("abs", "math.abs", input)


def fabs(input: _Any) -> _DataNode:
    """The absolute value, as a float."""
    return _apply("fabs", "math.fabs", input)


def floor(input: _Any) -> _DataNode:
    """The nearest whole number at or below the input."""
    return _apply("floor", "math.floor", input)


def ceil(input: _Any) -> _DataNode:
    """The nearest whole number at or above the input."""
    return _apply("ceil", "math.ceil", input)


def pow(base: _Any, exponent: _Any) -> _DataNode:
    """`base` to the power of `exponent`."""
    return _apply("pow", "math.pow", base, exponent)


def fpow(base: _Any, exponent: _Any) -> _DataNode:
    """`base` to the power of `exponent`, as a float."""
    return _apply("fpow", "math.fpow", base, exponent)


def min(left: _Any, right: _Any) -> _DataNode:
    """The smaller operand."""
    return _apply("min", "math.min", left, right)


def max(left: _Any, right: _Any) -> _DataNode:
    """The larger operand."""
    return _apply("max", "math.max", left, right)


def clamp(value: _Any, lo: _Any, hi: _Any) -> _DataNode:
    """`value`, raised to `lo` and then lowered to `hi`."""
    return _apply("clamp", "math.clamp", value, lo, hi)


def sqrt(input: _Any) -> _DataNode:
    """The square root."""
    return _apply("sqrt", "math.sqrt", input)


def rsqrt(input: _Any) -> _DataNode:
    """One over the square root."""
    return _apply("rsqrt", "math.rsqrt", input)


def cbrt(input: _Any) -> _DataNode:
    """The cube root."""
    return _apply("cbrt", "math.cbrt", input)


def exp(input: _Any) -> _DataNode:
    """e to the power of the input."""
    return _apply("exp", "math.exp", input)


def log(input: _Any) -> _DataNode:
    """The natural logarithm."""
    return _apply("log", "math.log", input)


def log2(input: _Any) -> _DataNode:
    """The logarithm to base 2."""
    return _apply("log2", "math.log2", input)


def log10(input: _Any) -> _DataNode:
    """The logarithm to base 10."""
    return _apply("log10", "math.log10", input)


def sin(input: _Any) -> _DataNode:
    """The sine of an angle in radians."""
    return _apply("sin", "math.sin", input)


def cos(input: _Any) -> _DataNode:
    """The cosine of an angle in radians."""
    return _apply("cos", "math.cos", input)


def tan(input: _Any) -> _DataNode:
    """The tangent of an angle in radians."""
    return _apply("tan", "math.tan", input)


def asin(input: _Any) -> _DataNode:
    """The angle, in radians, with this sine."""
    return _apply("asin", "math.asin", input)


def acos(input: _Any) -> _DataNode:
    """The angle, in radians, with this cosine."""
    return _apply("acos", "math.acos", input)


def atan(input: _Any) -> _DataNode:
    """The angle, in radians, with this tangent."""
    return _apply("atan", "math.atan", input)


def atan2(x: _Any, y: _Any) -> _DataNode:
    """The angle, in radians, whose tangent is `x / y`, in the quadrant that their signs give."""
    return _apply("atan2", "math.atan2", x, y)


def sinh(input: _Any) -> _DataNode:
    """The hyperbolic sine."""
    return _apply("sinh", "math.sinh", input)


def cosh(input: _Any) -> _DataNode:
    """The hyperbolic cosine."""
    return _apply("cosh", "math.cosh", input)


def tanh(input: _Any) -> _DataNode:
    """The hyperbolic tangent."""
    return _apply("tanh", "math.tanh", input)


def asinh(input: _Any) -> _DataNode:
    """The inverse hyperbolic sine."""
    return _apply("asinh", "math.asinh", input)


def acosh(input: _Any) -> _DataNode:
    """The inverse hyperbolic cosine."""
    return _apply("acosh", "math.acosh", input)


def atanh(input: _Any) -> _DataNode:
    """The inverse hyperbolic tangent."""
    return _apply("atanh", "math.atanh", input)
