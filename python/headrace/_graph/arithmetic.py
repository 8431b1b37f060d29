"""Python's operators and the math module's functions, as nodes."""

from typing import Any

from .. import _native
from .._base.enums import FLOATING, to_numpy_type
from ..errors import BadTypeError
from . import scope
from .catalog import get_schema
from .constants import ScalarConstant, add_constant, as_edge, to_array
from .op_node import Edge, OpNode, on_device


def _operand(value: Any) -> Edge | ScalarConstant:
    value = scope.adopt(value)
    if isinstance(value, Edge | ScalarConstant):
        return value
    return ScalarConstant(value) if to_array(value).ndim == 0 else add_constant(value)


def apply(function: str, display_name: str, *values: Any) -> Edge:
    """One of the functions that saved pipelines know. It runs on the GPU if an operand is."""
    try:
        operands = [_operand(value) for value in values]
    except BadTypeError as error:
        raise BadTypeError(
            f"{display_name}: operands must be data nodes, numbers or arrays: {error}"
        ) from None
    if not any(isinstance(operand, Edge) for operand in operands):
        operands[0] = as_edge(operands[0])  # the samples come from an input

    import numpy as np

    inputs: list[Edge] = []
    integers: list[int] = []
    reals: list[float] = []
    words = []
    for operand in operands:
        if isinstance(operand, Edge):
            words.append(f"&{len(inputs)}")
            inputs.append(operand)
            continue
        type_name = np.dtype(to_numpy_type(operand.dtype)).name
        if operand.dtype in FLOATING:
            words.append(f"${len(reals)}:{type_name}")
            reals.append(float(operand))
        else:
            words.append(f"${len(integers)}:{type_name}")
            integers.append((int(operand) + 2**63) % 2**64 - 2**63)  # a uint64 keeps its bits

    arguments: dict[str, list[Any]] = {"expression_desc": [f"{function}({' '.join(words)})"]}
    if integers:
        arguments["integer_constants"] = integers
    if reals:
        arguments["real_constants"] = reals
    device = _native.infer_backend([node.device for node in inputs])
    placed = [on_device(node, device) for node in inputs]
    return OpNode(
        get_schema("ArithmeticGenericOp"), display_name, placed, arguments, device=device
    ).outputs[0]
