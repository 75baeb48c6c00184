"""What ONNX's own schemas say of a node in an operator set."""

from functools import cache
from typing import Any

import numpy as np
import onnx

OLDEST_OPSET = 7  # before it, nodes broadcast by an attribute


@cache
def find_schema(op_type: str, opset: int) -> Any:
    """None if the operator set has no such node."""
    try:
        schema = onnx.defs.get_schema(op_type, opset)
    except onnx.defs.SchemaError:
        return None
    return None if schema.deprecated else schema


def element_type(dtype: Any) -> int:
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@cache
def _type_name(dtype: np.dtype[Any]) -> str:
    return f"tensor({onnx.TensorProto.DataType.Name(element_type(dtype)).lower()})"


@cache
def takes_type(op_type: str, opset: int, position: int, dtype: np.dtype[Any]) -> bool:
    """Whether the input at this position may have this type. A last input that repeats stands for those after it."""
    inputs = find_schema(op_type, opset).inputs
    return _type_name(dtype) in inputs[min(position, len(inputs) - 1)].types


def works_in(op_type: str, opset: int, dtype: np.dtype[Any]) -> bool:
    """Whether the node exists, and its main type may be this one: T, or else that of its first input."""
    schema = find_schema(op_type, opset)
    if schema is None:
        return False
    allowed = {constraint.type_param_str: constraint.allowed_type_strs for constraint in schema.type_constraints}
    return _type_name(dtype) in allowed.get("T", schema.inputs[0].types)


@cache
def attribute_names(op_type: str, opset: int) -> frozenset[str]:
    return frozenset(find_schema(op_type, opset).attributes)


@cache
def input_positions(op_type: str, opset: int) -> dict[str, int]:
    return {formal.name: position for position, formal in enumerate(find_schema(op_type, opset).inputs)}


def is_default(op_type: str, attribute: str, value: Any) -> bool:
    """Whether the newest form of the node has this value as the attribute's default."""
    formal = onnx.defs.get_schema(op_type).attributes.get(attribute)
    if formal is None or not formal.default_value.type:
        return False
    default = onnx.helper.get_attribute_value(formal.default_value)
    return (default.decode() if isinstance(default, bytes) else default) == value
