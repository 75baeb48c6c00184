"""Functions of one tensor."""

from collections.abc import Sequence

from acl_validate.backends.onnx import activations
from acl_validate.backends.onnx.arguments import (
    NARROW_FLOATS,
)
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, INTEGERS, SIGNED

_NUMBERS = FLOATS + INTEGERS

_PLAIN = {
    **dict.fromkeys(("relu", "abs", "neg"), FLOATS + SIGNED),
    "sign": _NUMBERS,
    **dict.fromkeys(("softplus", "erf", "sigmoid", "tanh", "sqrt", "reciprocal", "exp", "log", "sin", "cos"), FLOATS),
    **dict.fromkeys(("floor", "ceil", "round"), FLOATS),
}


def _define(op: str, dtypes: Sequence[str]) -> None:
    @STANDARD.builder(op, dtypes=dtypes, node=op.title())
    def build(graph: Graph, x: Value) -> Value:
        return graph.node(op.title(), x)


for _op, _dtypes in _PLAIN.items():
    _define(_op, _dtypes)

STANDARD.builder("clamp", dtypes=_NUMBERS, node="Clip")(activations.clamp)
STANDARD.builder("gelu", dtypes=NARROW_FLOATS, node="Erf")(activations.gelu)
STANDARD.builder("hard_swish", dtypes=NARROW_FLOATS, node="HardSigmoid")(activations.hard_swish)
STANDARD.builder("swish", dtypes=FLOATS, node="Sigmoid")(activations.swish)
STANDARD.builder("linear", dtypes=FLOATS, node="Mul")(activations.linear)
STANDARD.builder("scaled_tanh", dtypes=FLOATS, node="Tanh")(activations.scaled_tanh)


@STANDARD.builder("relu6", dtypes=_NUMBERS, node="Clip")
def relu6(graph: Graph, x: Value) -> Value:
    return activations.clamp(graph, x, 0, 6)


@STANDARD.builder("leaky_relu", dtypes=NARROW_FLOATS, node="LeakyRelu")
def leaky_relu(graph: Graph, x: Value, slope: float) -> Value:
    return graph.node("LeakyRelu", x, alpha=float(slope))


@STANDARD.builder("elu", dtypes=NARROW_FLOATS, node="Elu")
def elu(graph: Graph, x: Value, alpha: float) -> Value:
    return graph.node("Elu", x, alpha=float(alpha))


@STANDARD.builder("hard_sigmoid", dtypes=NARROW_FLOATS, node="HardSigmoid")
def hard_sigmoid(graph: Graph, x: Value, alpha: float, beta: float) -> Value:
    return graph.node("HardSigmoid", x, alpha=float(alpha), beta=float(beta))


@STANDARD.builder("square", dtypes=_NUMBERS, node="Mul")
def square(graph: Graph, x: Value) -> Value:
    return graph.node("Mul", x, x)


@STANDARD.builder("rsqrt", dtypes=FLOATS, node="Sqrt")
def rsqrt(graph: Graph, x: Value) -> Value:
    return graph.node("Reciprocal", graph.node("Sqrt", x))
