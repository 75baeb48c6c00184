"""Operators that work element by element."""

from functools import partial
from typing import Any

import openvino.opset15 as ops

from acl_validate.backends.openvino.adapter import Builder, graph, ints, rank_of, real

elementwise = partial(graph, dynamic=True)

_SAME_NAME = ("relu", "sigmoid", "tanh", "softplus", "abs", "sqrt", "exp", "log", "erf", "sin", "cos", "floor", "sign")
_ONE = {op: op for op in _SAME_NAME} | {
    "hard_swish": "hswish",
    "neg": "negative",
    "ceil": "ceiling",
}
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_TWO = {op: op for op in (*_COMPARISONS, "add", "maximum", "minimum", "squared_difference")}
_TWO |= {"sub": "subtract", "mul": "multiply", "div": "divide", "pow": "power"}


def _unary(name: str) -> Builder:
    return lambda x: getattr(ops, name)(x)


def _binary(name: str) -> Builder:
    return lambda x, y: getattr(ops, name)(x, y)


for _op, _name in _ONE.items():
    elementwise(_op)(_unary(_name))
for _op, _name in _TWO.items():
    elementwise(_op)(_binary(_name))
for _kind, _dtype in (("logical", "bool"), ("bitwise", "int32")):
    elementwise(f"{_kind}_not", _dtype)(_unary(f"{_kind}_not"))
    for _op in ("and", "or", "xor"):
        elementwise(f"{_kind}_{_op}", _dtype)(_binary(f"{_kind}_{_op}"))

elementwise("relu6")(lambda x: ops.clamp(x, 0, 6))
elementwise("clamp")(lambda x, low, high: ops.clamp(x, low, high))
elementwise("leaky_relu")(lambda x, slope: ops.prelu(x, real([slope])))
elementwise("hard_sigmoid")(lambda x, alpha, beta: ops.hard_sigmoid(x, real(alpha), real(beta)))
elementwise("elu")(lambda x, alpha: ops.elu(x, alpha))
elementwise("swish")(lambda x, beta: ops.swish(x, real(beta)))
elementwise("gelu")(lambda x, approximate: ops.gelu(x, "TANH" if approximate == "tanh" else "ERF"))
elementwise("round")(lambda x, ties: ops.round(x, "half_to_even" if ties == "even" else "half_away_from_zero"))
elementwise("select")(lambda x, y, condition: ops.select(condition, x, y))
elementwise("cast", only={"to": ["float16", "int32", "int8", "uint8", "bool"]})(
    lambda x, to: ops.convert(x, {"float16": "f16", "int32": "i32", "int8": "i8", "uint8": "u8", "bool": "boolean"}[to])
)


@elementwise("prelu")
def prelu(x: Any, slope: Any) -> Any:
    """A slope of one axis would be taken for the channels', so it is given the rank of x."""
    missing = rank_of(x) - rank_of(slope)
    return ops.prelu(x, ops.unsqueeze(slope, ints(range(missing))) if missing else slope)
