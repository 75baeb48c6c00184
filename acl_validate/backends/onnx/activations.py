"""Activations as nodes: on their own, or after another operator as its fused activation."""

import math

import numpy as np

from acl_validate.backends.onnx.arguments import require_float32
from acl_validate.backends.onnx.graph import Graph, Value, like

_PLAIN = {"sigmoid": "Sigmoid", "tanh": "Tanh", "abs": "Abs", "sqrt": "Sqrt", "softplus": "Softplus"}


def activate(graph: Graph, x: Value, activation: str, arguments: tuple[float, ...]) -> Value:
    match activation:
        case "none":
            return x
        case "relu":
            return clamp(graph, x, 0, math.inf) if x.dtype.kind == "u" else graph.node("Relu", x)
        case "relu6":
            return clamp(graph, x, 0, 6)
        case "clamp":
            return clamp(graph, x, *arguments)
        case "square":
            return graph.node("Mul", x, x)
        case "leaky_relu" | "elu":
            require_float32(x, alpha=arguments[0])
            return graph.node("Elu" if activation == "elu" else "LeakyRelu", x, alpha=float(arguments[0]))
        case "gelu":
            return gelu(graph, x, "none")
        case "hard_swish":
            return hard_swish(graph, x)
        case "swish":
            return swish(graph, x, *arguments)
        case "linear":
            return linear(graph, x, *arguments)
        case "scaled_tanh":
            return scaled_tanh(graph, x, *arguments)
    return graph.node(_PLAIN[activation], x)


def clamp(graph: Graph, x: Value, low: float, high: float) -> Value:
    """An absent limit is the type's largest finite value to ONNX, so floats are given their infinities."""
    if graph.opset < 11:
        require_float32(x, low=low, high=high)
        return graph.node("Clip", x, min=float(low), max=float(high))
    whole = np.issubdtype(x.dtype, np.integer)
    return graph.node("Clip", x, *(None if whole and math.isinf(limit) else like(x, limit) for limit in (low, high)))


def gelu(graph: Graph, x: Value, approximate: str) -> Value:
    if graph.has("Gelu"):
        require_float32(x, **{"the constants of Gelu": math.sqrt(2)})
        return graph.node("Gelu", x, approximate=approximate)
    if approximate == "none":
        curve = graph.node("Erf", graph.node("Div", x, like(x, math.sqrt(2))))
    else:
        cube = graph.node("Mul", graph.node("Mul", x, x), x)
        inner = graph.node("Add", x, graph.node("Mul", cube, like(x, 0.044715)))
        curve = graph.node("Tanh", graph.node("Mul", inner, like(x, math.sqrt(2 / math.pi))))
    half = graph.node("Mul", x, like(x, 0.5))
    return graph.node("Mul", half, graph.node("Add", curve, like(x, 1)))


def hard_swish(graph: Graph, x: Value) -> Value:
    require_float32(x, **{"the slope of HardSwish": 1 / 6})
    if graph.has("HardSwish"):
        return graph.node("HardSwish", x)
    return graph.node("Mul", x, graph.node("HardSigmoid", x, alpha=1 / 6, beta=0.5))


def swish(graph: Graph, x: Value, beta: float) -> Value:
    scaled = x if beta == 1 else graph.node("Mul", x, like(x, beta))
    return graph.node("Mul", x, graph.node("Sigmoid", scaled))


def linear(graph: Graph, x: Value, a: float, b: float) -> Value:
    return graph.node("Add", graph.node("Mul", x, like(x, a)), like(x, b))


def scaled_tanh(graph: Graph, x: Value, a: float, b: float) -> Value:
    return graph.node("Mul", graph.node("Tanh", graph.node("Mul", x, like(x, b))), like(x, a))
