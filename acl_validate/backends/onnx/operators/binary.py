"""prelu, pow and the squared difference."""

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS


@STANDARD.builder("prelu", dtypes=FLOATS, node="PRelu")
def prelu(graph: Graph, x: Value, slope: Value) -> Value:
    return graph.node("PRelu", x, slope)


@STANDARD.builder("pow", node="Pow")
def power(graph: Graph, x: Value, y: Value) -> Value:
    return graph.node("Pow", x, y)


@STANDARD.builder("squared_difference", dtypes=FLOATS, node="Sub")
def squared_difference(graph: Graph, x: Value, y: Value) -> Value:
    difference = graph.node("Sub", x, y)
    return graph.node("Mul", difference, difference)
