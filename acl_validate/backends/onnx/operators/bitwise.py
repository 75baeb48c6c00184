"""Logic on bits."""

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import INTEGERS


@STANDARD.builder("bitwise_not", dtypes=INTEGERS, node="BitwiseNot")
def bitwise_not(graph: Graph, x: Value) -> Value:
    return graph.node("BitwiseNot", x)


def _define(op: str, node: str) -> None:
    @STANDARD.builder(op, dtypes=INTEGERS, node=node)
    def build(graph: Graph, x: Value, y: Value) -> Value:
        return graph.node(node, x, y)


for _logic in ("And", "Or", "Xor"):
    _define(f"bitwise_{_logic.lower()}", f"Bitwise{_logic}")
