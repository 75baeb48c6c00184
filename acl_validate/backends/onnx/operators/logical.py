"""Logic. ONNX takes only booleans."""

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD


@STANDARD.builder("logical_not", dtypes=["bool"])
def logical_not(graph: Graph, x: Value) -> Value:
    return graph.node("Not", x)


def _define(node: str) -> None:
    @STANDARD.builder(f"logical_{node.lower()}", dtypes=["bool"])
    def build(graph: Graph, x: Value, y: Value) -> Value:
        return graph.node(node, x, y)


for _node in ("And", "Or", "Xor"):
    _define(_node)
