"""Softmax."""

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS


def _define(op: str, node: str) -> None:
    @STANDARD.builder(op, dtypes=FLOATS, node=node)
    def build(graph: Graph, x: Value, axis: int) -> Value:
        last = x.ndim - 1
        if graph.opset >= 13 or axis % x.ndim == last:
            return graph.node(node, x, axis=graph.axis(axis, x.ndim))
        # The older node works on all the axes from `axis` on as one, so ours changes places with the last.
        swap = list(range(x.ndim))
        swap[axis], swap[last] = swap[last], swap[axis]
        return graph.transpose(graph.node(node, graph.transpose(x, swap), axis=last), swap)


_define("softmax", "Softmax")
_define("log_softmax", "LogSoftmax")
