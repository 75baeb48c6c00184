"""Operators that work element by element."""

from collections.abc import Callable
from typing import Any

import openvino.opset15 as ops

from acl_validate.backends.openvino.adapter import graph, real

_SAME_NAME = ("relu", "sigmoid", "tanh", "softplus", "abs", "sqrt", "exp", "log", "erf", "sin", "cos", "floor", "sign")
_ONE = {op: op for op in _SAME_NAME} | {
    "hard_swish": "hswish",
    "hard_sigmoid": "hsigmoid",
    "neg": "negative",
    "ceil": "ceiling",
}
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_TWO = {op: op for op in (*_COMPARISONS, "add", "maximum", "minimum", "squared_difference")}
_TWO |= {"sub": "subtract", "mul": "multiply", "div": "divide", "pow": "power"}


def _unary(name: str) -> Callable[..., Any]:
    return lambda x: getattr(ops, name)(x)


def _binary(name: str) -> Callable[..., Any]:
    return lambda x, y: getattr(ops, name)(x, y)


for _op, _name in _ONE.items():
    graph(_op)(_unary(_name))
for _op, _name in _TWO.items():
    graph(_op)(_binary(_name))
for _kind, _dtype in (("logical", "bool"), ("bitwise", "int32")):
    graph(f"{_kind}_not", _dtype)(_unary(f"{_kind}_not"))
    for _op in ("and", "or", "xor"):
        graph(f"{_kind}_{_op}", _dtype)(_binary(f"{_kind}_{_op}"))

graph("relu6")(lambda x: ops.clamp(x, 0, 6))
graph("clamp")(lambda x, low, high: ops.clamp(x, low, high))
graph("leaky_relu")(lambda x, slope: ops.prelu(x, real([slope])))
graph("elu")(lambda x, alpha: ops.elu(x, alpha))
graph("swish")(lambda x, beta: ops.swish(x, real(beta)))
graph("gelu")(lambda x, approximate: ops.gelu(x, "TANH" if approximate == "tanh" else "ERF"))
graph("round")(lambda x, ties: ops.round(x, "half_to_even" if ties == "even" else "half_away_from_zero"))
graph("select")(lambda x, y, condition: ops.select(condition, x, y))
graph("cast", only={"to": ["float16", "int32", "int8", "uint8", "bool"]})(
    lambda x, to: ops.convert(x, {"float16": "f16", "int32": "i32", "int8": "i8", "uint8": "u8", "bool": "boolean"}[to])
)


@graph("prelu")
def prelu(x: Any, slope: Any) -> Any:
    """A slope of one axis would be taken for the channels', so it is given the rank of x."""
    missing = len(x.get_output_shape(0)) - len(slope.get_output_shape(0))
    return ops.prelu(
        x, ops.reshape(slope, [1] * missing + list(slope.get_output_shape(0)), False) if missing else slope
    )
