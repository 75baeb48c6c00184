"""Reading ONNX's messages as nodes and values."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.nodes import Node, plain

# Without a feed, only tensors that can set an attribute or a shape are read: small ones, and vectors such as scales.
_SMALL, _LONGEST_VECTOR = 1024, 1 << 20


def is_small(shape: Sequence[int]) -> bool:
    return math.prod(shape) <= (_LONGEST_VECTOR if len(shape) == 1 else _SMALL)


def _type_name(dtype: np.dtype[Any]) -> str:
    return "string" if dtype.kind in "OU" else dtype.name


@cache
def dtype_name(code: int) -> str:
    try:
        return _type_name(onnx.helper.tensor_dtype_to_np_dtype(code))
    except KeyError:
        return f"element type {code}"


@cache
def dtype_codes() -> Mapping[str, int]:
    return {dtype_name(code): code for code in onnx.helper.get_all_tensor_dtypes()}


def value_of_array(data: Array, *, constant: bool = True) -> Value:
    data = np.asarray(data)
    return Value(_type_name(data.dtype), data.shape, data, constant)


def array_of_tensor(tensor: Any, folder: Path) -> Array:
    """onnx refuses external data that is a link, or that lies outside `folder`."""
    external = tensor.data_location == onnx.TensorProto.EXTERNAL
    try:
        # onnx keeps what it reads in the message, so the model's own would come to hold all the weights.
        return np.asarray(onnx.numpy_helper.to_array(copy.copy(tensor) if external else tensor, str(folder)))
    except Exception as error:  # onnx raises many kinds, its own among them
        if external:
            raise UsageError(f"tensor {tensor.name!r} needs a plain file in the folder {folder} ({error})") from None
        raise UsageError(f"it is damaged: tensor {tensor.name!r} cannot be read ({error})") from None


def value_of_tensor(tensor: Any, folder: Path, *, whole: bool = False) -> Value:
    """A weight. Unless `whole`, only a small one is read, and an external file need not be there."""
    shape = tuple(tensor.dims)
    if any(size < 0 for size in shape):
        raise UsageError(f"it is damaged: tensor {tensor.name!r} has a negative size")
    if whole or is_small(shape):
        try:
            return value_of_array(array_of_tensor(tensor, folder))
        except UsageError:
            if whole or tensor.data_location != onnx.TensorProto.EXTERNAL:
                raise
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


def name_of(proto: Any) -> str:
    return str(proto.name or f"{proto.op_type}({', '.join(map(str, filter(None, proto.output)))})")


def subgraphs_of(proto: Any) -> list[tuple[str, Any]]:
    return [(a.name, graph) for a in proto.attribute for graph in ([a.g] if a.HasField("g") else a.graphs)]


def all_nodes(graph: Any) -> Iterator[Any]:
    """Those of its subgraphs too."""
    for proto in graph.node:
        yield proto
        for _, inner in subgraphs_of(proto):
            yield from all_nodes(inner)


def names_read(proto: Any) -> list[str]:
    """The tensors that a node reads, in its subgraphs too."""
    names = list(proto.input)
    for _, graph in subgraphs_of(proto):
        names += [name for inner in graph.node for name in names_read(inner)] + [item.name for item in graph.output]
    return [name for name in names if name]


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
