"""Running sums."""

from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD


@STANDARD.builder("cumsum", node="CumSum")
def cumsum(graph: Graph, x: Value, axis: int, exclusive: bool, reverse: bool) -> Value:
    return graph.node("CumSum", x, int64s(axis), exclusive=int(exclusive), reverse=int(reverse))
