"""The definitions that ONNX gives of some nodes, as other nodes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import onnx

from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.protos import dtype_codes, opsets_of, schema_of, subgraphs_of


class Body(NamedTuple):
    inputs: Sequence[str]
    nodes: Sequence[Any]
    outputs: Sequence[str]
    opsets: Mapping[str, int]


def body_of(proto: Any, inputs: Sequence[Value | None], opsets: Mapping[str, int]) -> Body | None:
    """With this node's attributes filled in. None if ONNX gives none, or one with control flow."""
    schema = schema_of(proto, opsets)
    function = None if schema is None else _function(schema, proto, inputs, opsets.get("", 1))
    if function is None or not function.node or any(map(subgraphs_of, function.node)):
        return None
    given = {name: item.default_value for name, item in schema.attributes.items() if item.default_value.type}
    given |= {attribute.name: attribute for attribute in proto.attribute}
    for node in function.node:
        for attribute in [attribute for attribute in node.attribute if attribute.ref_attr_name]:
            node.attribute.remove(attribute)
            if attribute.ref_attr_name in given:
                node.attribute.append(given[attribute.ref_attr_name])
                node.attribute[-1].name = attribute.name
    return Body(function.input, function.node, function.output, {**opsets, **opsets_of(function)})


def _function(schema: Any, proto: Any, inputs: Sequence[Value | None], opset: int) -> Any:
    """The newest definition that the model's operator set has, or else the oldest."""
    versions = schema.function_opset_versions or schema.context_dependent_function_opset_versions
    if not versions:
        return None
    version = max((version for version in versions if version <= opset), default=min(versions))
    if schema.has_function:
        return onnx.FunctionProto.FromString(schema.get_function_with_opset_version(version))
    types = [
        onnx.helper.make_tensor_type_proto(dtype_codes()[value.dtype], value.shape) if value else onnx.TypeProto()
        for value in inputs
    ]
    messages = proto.SerializeToString(), [item.SerializeToString() for item in types]
    try:
        return onnx.FunctionProto.FromString(
            schema.get_context_dependent_function_with_opset_version(version, *messages)
        )
    except Exception:  # onnx raises many kinds for a node that breaks its rules
        return None
