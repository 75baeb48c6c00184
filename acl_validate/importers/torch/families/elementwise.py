"""Functions of one, two or three tensors, and of the rows of one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from acl_validate.core.dtypes import DTYPES
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value
from acl_validate.importers.torch.nodes import Node, maps

_SAME_NAME = "abs atan ceil cos erf exp floor log neg reciprocal relu relu6 rsqrt sigmoid sign sin sqrt square tanh"
_UNARY = {name: name for name in _SAME_NAME.split()}
_UNARY |= {"silu": "swish", "hardswish": "hard_swish", "hardsigmoid": "hard_sigmoid"}
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_REDUCTIONS = {
    "sum": "reduce_sum",
    "mean": "reduce_mean",
    "prod": "reduce_prod",
    "amax": "reduce_max",
    "amin": "reduce_min",
}


@maps(*_UNARY)
def _unary(node: Node, x: Value) -> Layer:
    return Layer(_UNARY[node.type], {"x": node.operand(x)})


@maps("isnan", "isinf")
def _test(node: Node, x: Value) -> Layer:
    return Layer(f"is_{node.type[2:]}", {"x": x})


@maps("round")
def _round(node: Node, x: Value, **rest: int) -> Layer:
    need(not rest.get("decimals"), "round has no decimals")
    return Layer("round", {"x": x})


@maps("gelu")
def _gelu(node: Node, x: Value, approximate: str) -> Layer:
    return Layer("gelu", {"x": x}, {"approximate": approximate})


@maps("leaky_relu")
def _leaky_relu(node: Node, x: Value, negative_slope: float) -> Layer:
    return Layer("leaky_relu", {"x": x}, {"slope": negative_slope})


@maps("elu")
def _elu(node: Node, x: Value, alpha: float, scale: float, input_scale: float) -> Value:
    need(input_scale == 1, "elu does not scale its input")
    y = node.call.one("elu", {"alpha": alpha}, x=x)
    return y if scale == 1 else node.call.one("mul", x=y, y=node.operand(scale))


@maps("softplus")
def _softplus(node: Node, x: Value, beta: float, threshold: float) -> Layer:
    need(beta == 1 and threshold >= 20, "softplus has no beta or threshold")
    return Layer("softplus", {"x": x})


@maps("prelu")
def _prelu(node: Node, x: Value, weight: Value) -> Layer:
    return Layer("prelu", {"x": x, "slope": weight.reshaped(*weight.shape, *(1,) * (x.rank - 2))})


@maps("clamp", "hardtanh")
def _clamp(node: Node, x: Value, **rest: Any) -> Layer | Value:
    low, high = (rest.get(name, rest.get(f"{name}_val")) for name in ("min", "max"))
    x = node.operand(x)
    if isinstance(low, Value) or isinstance(high, Value):
        for op, limit in (("maximum", low), ("minimum", high)):
            x = x if limit is None else node.call.one(op, x=x, y=node.operand(limit))
        return x
    return Layer("relu6", {"x": x}) if (low, high) == (0, 6) else Layer("clamp", {"x": x}, {"low": low, "high": high})


@maps("add", "sub", "mul", "maximum", "minimum")
def _arithmetic(node: Node, x: Value | float, other: Value | float, **rest: Any) -> Layer:
    y = node.operand(other)
    if rest.get("alpha", 1) != 1:
        y = node.call.one("mul", x=y, y=node.operand(rest["alpha"]))
    on_bools = "logical_and" if node.type in ("mul", "minimum") else "logical_or"
    return Layer(on_bools if y.dtype == "bool" else node.type, {"x": node.operand(x), "y": y})


@maps("div")
def _div(node: Node, x: Value | float, other: Value | float, **rest: Any) -> Layer:
    mode, operands = rest.get("rounding_mode"), {"x": node.operand(x), "y": node.operand(other)}
    need(mode is None or DTYPES[node.dtypes[0]].kind == "int", "div does not round floats")
    return Layer("div", operands, {"division": mode})


@maps("remainder", "fmod")
def _mod(node: Node, x: Value | float, other: Value | float) -> Layer:
    sign = "dividend" if node.type == "fmod" else "divisor"
    return Layer("mod", {"x": node.operand(x), "y": node.operand(other)}, {"sign": sign})


@maps("pow")
def _pow(node: Node, x: Value | float, exponent: Value | float) -> Layer:
    return Layer("pow", {"x": node.operand(x), "y": node.operand(exponent)})


@maps(*_COMPARISONS)
def _compare(node: Node, x: Value, other: Value | float) -> Layer:
    """In the type of the operand that is a float, if only one is; else in the wider."""
    if not isinstance(other, Value):
        dtype = "float32" if isinstance(other, float) and DTYPES[x.dtype].kind != "float" else x.dtype
        is_held = DTYPES[dtype].kind == "float" or DTYPES[dtype].min <= other <= DTYPES[dtype].max
        dtype = dtype if is_held else "int64"
    else:
        dtype = max(x.dtype, other.dtype, key=lambda name: (DTYPES[name].kind == "float", DTYPES[name].digits))
    return Layer(_COMPARISONS[node.type], {"x": node.operand(x, dtype), "y": node.operand(other, dtype)})


@maps(*(f"{kind}_{name}" for kind in ("logical", "bitwise") for name in ("and", "or", "xor", "not")))
def _logic(node: Node, x: Value, **rest: Value | float) -> Layer:
    op = node.type.replace("bitwise", "logical") if node.dtypes[0] == "bool" else node.type
    return Layer(op, {"x": node.operand(x), "y": node.operand(rest["other"]) if "other" in rest else None})


@maps("where")
def _where(node: Node, condition: Value, x: Value | float, other: Value | float) -> Layer:
    return Layer("select", {"condition": condition, "x": node.operand(x), "y": node.operand(other)})


@maps("_to_copy")
def _cast(node: Node, x: Value) -> Value:
    return node.operand(x)


@maps("_softmax", "_log_softmax")
def _softmax(node: Node, x: Value, dim: int) -> Layer:
    return Layer(node.type[1:], {"x": node.operand(x)}, {"axis": dim})


def _axes(x: Value, dim: int | Sequence[int] | None) -> list[int]:
    """No axes at all stand for every one."""
    return [dim] if isinstance(dim, int) else list(dim or range(x.rank))


@maps(*_REDUCTIONS)
def _reduce(node: Node, x: Value, **rest: Any) -> Layer:
    attrs = {"axes": _axes(x, rest.get("dim")), "keepdims": bool(rest.get("keepdim"))}
    return Layer(_REDUCTIONS[node.type], {"x": node.operand(x)}, attrs)


@maps("max", "min")
def _extreme(node: Node, x: Value, **rest: Any) -> list[Value]:
    """Of two tensors, or of a whole one; or along an axis, with its position."""
    if "other" in rest:
        return [node.call.one(f"{node.type}imum", x=node.operand(x), y=node.operand(rest["other"]))]
    axis, keepdims = rest.get("dim"), bool(rest.get("keepdim"))
    values = node.call.one(f"reduce_{node.type}", {"axes": _axes(x, axis), "keepdims": keepdims}, x=x)
    if axis is None:
        return [values]
    return [values, node.call.one(f"arg{node.type}", {"axis": axis, "keepdims": keepdims}, x=x)]


@maps("any")
def _any(node: Node, x: Value, **rest: Any) -> Value:
    attrs = {"axes": _axes(x, rest.get("dim")), "keepdims": bool(rest.get("keepdim"))}
    return node.call.one("reduce_max", attrs, x=node.operand(x, "bool").cast("uint8")).cast(node.dtypes[0])


@maps("argmax", "argmin")
def _position(node: Node, x: Value, dim: int | None, keepdim: bool) -> Layer:
    if dim is None:
        x, dim = x.reshaped(int(np.prod(x.shape))), 0
    return Layer(node.type, {"x": x}, {"axis": dim, "keepdims": keepdim})


@maps("linalg_vector_norm")
def _norm(node: Node, x: Value, ord: float, dim: Sequence[int] | None, keepdim: bool) -> Layer:
    need(ord == 2, "its order is not 2")
    squares = node.call.one("reduce_sum_square", {"axes": _axes(x, dim), "keepdims": keepdim}, x=node.operand(x))
    return Layer("sqrt", {"x": squares})


@maps("cumsum")
def _cumsum(node: Node, x: Value, dim: int) -> Layer:
    return Layer("cumsum", {"x": node.operand(x)}, {"axis": dim})


@maps("topk")
def _top_k(node: Node, x: Value, k: int, dim: int, largest: bool, sorted: bool) -> Layer:
    return Layer("top_k", {"x": x}, {"k": k, "axis": dim, "largest": largest, "ordered": sorted})


@maps("sort")
def _sort(node: Node, x: Value, dim: int, descending: bool) -> Layer:
    return _top_k(node, x, x.shape[dim], dim, descending, True)
