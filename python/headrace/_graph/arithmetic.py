"""Python's operators and the math module's functions, as nodes."""

from typing import Any

from .._base.enums import FLOATING, to_numpy_type
from ..errors import BadTypeError
from . import scope
from .call import call_operator, infer_device
from .catalog import get_schema
from .constants import Constant, ScalarConstant, as_node
from .node import DataNode


def _operand(value: Any) -> DataNode | ScalarConstant:
    value = scope.current_graph().adopt(value)
    return value if isinstance(value, DataNode) else Constant(value)


def apply(function: str, display_name: str, *values: Any) -> DataNode:
    """One of the functions that saved pipelines know. It runs on the GPU if an operand is."""
    try:
        operands = [_operand(value) for value in values]
    except BadTypeError as error:
        raise BadTypeError(
            f"{display_name}: operands must be data nodes, numbers or arrays: {error}"
        ) from None
    if not any(isinstance(operand, DataNode) for operand in operands):
        operands[0] = as_node(operands[0])  # the samples come from an input

    import numpy as np

    inputs: list[DataNode] = []
    integers: list[int] = []
    reals: list[float] = []
    words = []
    for operand in operands:
        if isinstance(operand, DataNode):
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
    result: DataNode = call_operator(
        get_schema("ArithmeticGenericOp"),
        display_name,
        inputs,
        arguments,
        device=infer_device(inputs),
    )
    return result
