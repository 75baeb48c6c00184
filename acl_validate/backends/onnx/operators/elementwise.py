"""Arithmetic on two operands."""

from acl_validate.backends.onnx.activations import activate
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, INTEGERS


def _define(op: str, node: str, since: int = 7) -> None:
    @STANDARD.builder(op, dtypes=FLOATS + INTEGERS, node=node, since=since)
    def build(graph: Graph, x: Value, y: Value, activation: str, activation_args: tuple[float, ...]) -> Value:
        return activate(graph, graph.node(node, x, y), activation, activation_args)


for _op in ("add", "sub", "mul", "div"):
    _define(_op, _op.title())
# In opset 7 these two do not broadcast.
_define("maximum", "Max", since=8)
_define("minimum", "Min", since=8)
