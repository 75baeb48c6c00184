"""Functions of one, two or three tensors, reductions, and changes of type."""

from dataclasses import replace
from typing import Any

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value
from acl_validate.importers.tflite.nodes import Node, maps

_SAME_NAME = (
    "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOG LOG_SOFTMAX LOGICAL_NOT NEG RELU RELU6 ROUND RSQRT SIGN SIN SQRT"
)
_UNARY: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name.lower(), {}) for name in (*_SAME_NAME.split(), "SQUARE", "TANH")},
    "LOGISTIC": ("sigmoid", {}),
    "RELU_N1_TO_1": ("clamp", {"low": -1, "high": 1}),
    "RELU_0_TO_1": ("clamp", {"low": 0, "high": 1}),
    "L2_NORMALIZATION": ("l2_normalize", {"epsilon": 1e-6, "epsilon_mode": "max_norm"}),
}
_BINARY = (
    *("ADD", "SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "POW", "SQUARED_DIFFERENCE", "BITWISE_XOR"),
    *("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL", "LOGICAL_AND", "LOGICAL_OR"),
)
_REDUCTIONS = {"MEAN": "mean", "SUM": "sum", "REDUCE_MAX": "max", "REDUCE_MIN": "min", "REDUCE_PROD": "prod"}


@maps(*_UNARY)
def _unary(node: Node) -> Layer:
    return node.activated(node.layer(*_UNARY[node.type], x=node[0]))


@maps("LEAKY_RELU")
def _leaky_relu(node: Node) -> Layer:
    return node.layer("leaky_relu", {"slope": node.get("alpha")}, x=node[0])


@maps("GELU")
def _gelu(node: Node) -> Layer:
    return node.layer("gelu", {"approximate": "tanh" if node.get("approximate") else "none"}, x=node[0])


@maps("SOFTMAX")
def _softmax(node: Node) -> Layer:
    return node.layer("softmax", {"beta": node.get("beta")}, x=node[0])


@maps(*_BINARY)
def _binary(node: Node) -> Layer:
    return node.activated(node.layer(node.type.lower(), x=node[0], y=node[1]))


@maps("ADD_N")
def _add_n(node: Node) -> Value:
    total = node[0]
    for position in range(1, len(node.inputs)):
        total = node.call.one("add", x=total, y=node[position])
    return total


@maps("FLOOR_DIV")
def _floor_div(node: Node) -> Layer:
    if node[0].dtype.startswith("int"):
        return node.layer("div", {"division": "floor"}, x=node[0], y=node[1])
    return node.layer("floor", x=node.call.one("div", x=node[0], y=node[1]))


@maps("FLOOR_MOD")
def _floor_mod(node: Node) -> Layer:
    return node.layer("mod", x=node[0], y=node[1])


@maps("PRELU")
def _prelu(node: Node) -> Layer:
    return node.layer("prelu", x=node[0], slope=node[1])


@maps("SELECT", "SELECT_V2")
def _select(node: Node) -> Layer:
    condition, x = node[0], node[1]
    if node.type == "SELECT" and condition.rank == 1:  # one for each position on the first axis
        condition = condition.reshaped(*condition.shape, *(1,) * (x.rank - 1))
    return node.layer("select", x=x, y=node[2], condition=condition)


@maps(*_REDUCTIONS)
def _reduce(node: Node) -> Layer:
    axes = list({axis % node[0].rank: axis for axis in node.numbers(1)}.values())  # an axis may be named twice
    attrs = {"axes": axes, "keepdims": bool(node.get("keepDims"))}
    return node.layer(f"reduce_{_REDUCTIONS[node.type]}", attrs, x=node[0])


@maps("ARG_MAX", "ARG_MIN")
def _position(node: Node) -> Layer:
    attrs = {"axis": node.numbers(1)[0], "index_dtype": node.results[0].dtype}
    return node.layer(node.type.lower().replace("_", ""), attrs, x=node[0])


@maps("CUMSUM")
def _cumsum(node: Node) -> Layer:
    flags = {name: bool(node.get(name)) for name in ("exclusive", "reverse")}
    return node.layer("cumsum", {"axis": node.numbers(1)[0], **flags}, x=node[0])


@maps("CAST")
def _cast(node: Node) -> Layer:
    return Layer("cast", {"x": replace(node[0], quantization=None)}, {"to": node.results[0].dtype})


def _encoding(codes: Value) -> dict[str, Any]:
    found = codes.quantization
    need(found, "its codes have no scale")
    assert found is not None
    return {"scale": found.scale, "zero_point": found.zero_point, "axis": found.axis if len(found.scale) > 1 else None}


@maps("DEQUANTIZE")
def _dequantize(node: Node) -> Layer:
    if node[0].dtype == "float16":
        return _cast(node)
    return Layer("dequantize", {"x": replace(node[0], quantization=None)}, _encoding(node[0]))


@maps("QUANTIZE")
def _quantize(node: Node) -> Layer:
    """From codes, it goes by way of their real values."""
    x = node[0] if node[0].quantization is None else node.call(_dequantize(node))[0]
    return Layer("quantize", {"x": x}, _encoding(node.results[0]) | {"to": node.results[0].dtype, "ties": "away"})
