"""The comparisons, and select."""

from acl_validate.backends.onnxruntime.adapter import Graph, backend, run
from acl_validate.core.dtypes import INTEGERS, Array

_NUMBERS = ("float32", "float16", "float64", *INTEGERS)
_NODES = {
    "equal": "Equal",
    "less": "Less",
    "less_equal": "LessOrEqual",
    "greater": "Greater",
    "greater_equal": "GreaterOrEqual",
}


def _define(op: str) -> None:
    @backend.kernel(op, dtypes=_NUMBERS + ("bool",) * (op == "equal"))
    def kernel(x: Array, y: Array) -> Array:
        return run(_NODES[op], x, y)


for _op in _NODES:
    _define(_op)


@backend.kernel("not_equal", dtypes=(*_NUMBERS, "bool"))
def not_equal(x: Array, y: Array) -> Array:
    """ONNX has no node for it; this pair is what exporters write."""
    graph = Graph()
    return graph.run(graph.node("Not", graph.node("Equal", x, y)))


@backend.kernel("select", dtypes=["float32", "float16", "float64", "int32", "int8", "int64", "uint8", "uint32"])
def select(x: Array, y: Array, condition: Array) -> Array:
    return run("Where", condition, x, y)
