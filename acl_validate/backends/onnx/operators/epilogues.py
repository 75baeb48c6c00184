"""A bias and gelu, as the nodes that a runtime may fuse."""

from acl_validate.backends.onnx import activations
from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD


@STANDARD.builder("bias_gelu", dtypes=NARROW_FLOATS, node="Erf")
def bias_gelu(graph: Graph, x: Value, bias: Value, approximate: str) -> Value:
    return activations.gelu(graph, graph.node("Add", x, bias), approximate)
