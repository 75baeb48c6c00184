"""Making and applying masks."""

from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD


@STANDARD.builder("trilu", node="Trilu")
def trilu(graph: Graph, x: Value, upper: bool, diagonal: int) -> Value:
    return graph.node("Trilu", x, int64s(diagonal) if diagonal else None, upper=int(upper))


# Before opset 13 the node covers every axis from `axis` on.
@STANDARD.builder("hardmax", node="Hardmax", since=13)
def hardmax(graph: Graph, x: Value, axis: int) -> Value:
    return graph.node("Hardmax", x, axis=axis)


@STANDARD.builder("is_nan", node="IsNaN")
def is_nan(graph: Graph, x: Value) -> Value:
    return graph.node("IsNaN", x)


@STANDARD.builder("is_inf", node="IsInf")
def is_inf(graph: Graph, x: Value, sign: str) -> Value:
    return graph.node("IsInf", x, detect_negative=int(sign != "positive"), detect_positive=int(sign != "negative"))
