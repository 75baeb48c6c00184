"""Reading ONNX's messages as nodes and values."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError
from acl_validate.importers.onnx.nodes import Node, plain
from acl_validate.importers.onnx.values import Value

# Only tensors that can set an attribute or a shape are ever read: small ones, and vectors such as scales.
_SMALL, _LONGEST_VECTOR = 1024, 1 << 20


def is_small(shape: Sequence[int]) -> bool:
    return math.prod(shape) <= (_LONGEST_VECTOR if len(shape) == 1 else _SMALL)


def _type_name(dtype: np.dtype[Any]) -> str:
    return "string" if dtype.kind in "OU" else dtype.name


def dtype_name(code: int) -> str:
    try:
        return _type_name(onnx.helper.tensor_dtype_to_np_dtype(code))
    except KeyError:
        return f"element type {code}"


@cache
def dtype_codes() -> Mapping[str, int]:
    return {dtype_name(code): code for code in onnx.helper.get_all_tensor_dtypes()}


def value_of_array(data: Array) -> Value:
    data = np.asarray(data)
    return Value(_type_name(data.dtype), data.shape, data, constant=True)


def value_of_tensor(tensor: Any, folder: Path) -> Value:
    """A weight. One in an external file keeps its type and shape whether or not the file is there."""
    shape = tuple(tensor.dims)
    if any(size < 0 for size in shape):
        raise UsageError(f"it is damaged: tensor {tensor.name!r} has a negative size")
    if is_small(shape):
        external = tensor.data_location == onnx.TensorProto.EXTERNAL
        try:
            return value_of_array(onnx.numpy_helper.to_array(tensor, str(folder)))
        except Exception as error:  # onnx raises many kinds, its own among them
            if not external:
                raise UsageError(f"it is damaged: tensor {tensor.name!r} cannot be read ({error})") from None
    return Value(dtype_name(tensor.data_type), shape, constant=True)


def value_of_type(proto: Any, dims: Mapping[str, int]) -> Value | None:
    """None unless it is a tensor whose sizes are all known."""
    tensor = proto.tensor_type
    if not proto.HasField("tensor_type") or not tensor.HasField("shape"):
        return None
    shape = tuple(d.dim_value if d.HasField("dim_value") else dims.get(d.dim_param, -1) for d in tensor.shape.dim)
    return None if any(size < 0 for size in shape) else Value(dtype_name(tensor.elem_type), shape)


def opsets_of(model: Any) -> dict[str, int]:
    return {_domain(entry): entry.version for entry in model.opset_import}


def _domain(message: Any) -> str:
    return "" if message.domain == "ai.onnx" else str(message.domain)


def node_type(proto: Any) -> str:
    return f"{_domain(proto)}.{proto.op_type}".removeprefix(".")


def schema_of(proto: Any, opsets: Mapping[str, int]) -> Any:
    """None for a node that ONNX does not define."""
    try:
        return onnx.defs.get_schema(proto.op_type, opsets.get(_domain(proto), 1), _domain(proto))
    except (onnx.defs.SchemaError, TypeError):
        return None


def _attribute(proto: Any) -> Any:
    kinds = onnx.AttributeProto
    value = onnx.helper.get_attribute_value(proto)
    match proto.type:
        case kinds.FLOAT | kinds.FLOATS:
            return plain(np.asarray(value, np.float32))
        case kinds.STRING:
            return value.decode(errors="replace")
        case kinds.STRINGS:
            return [item.decode(errors="replace") for item in value]
        case kinds.TENSOR if is_small(value.dims) and value.data_location != onnx.TensorProto.EXTERNAL:
            return onnx.numpy_helper.to_array(value)
        case kinds.INT if proto.name in ("to", "output_dtype", "precision"):
            return dtype_name(value) if value else None
    return value


def node_of(proto: Any, inputs: Sequence[Value | None], opsets: Mapping[str, int]) -> Node:
    schema = schema_of(proto, opsets)
    declared = {} if schema is None else schema.attributes
    return Node(
        node_type(proto),
        opsets.get(_domain(proto), 1),
        inputs,
        {attribute.name: _attribute(attribute) for attribute in proto.attribute},
        {name: _attribute(item.default_value) for name, item in declared.items() if item.default_value.type},
        [bool(name) for name in proto.output],
    )
