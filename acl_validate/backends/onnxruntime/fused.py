"""Fused activations, as the runtime's own operators chained after a node."""

import numpy as np

from acl_validate.backends.onnxruntime.adapter import Graph

_PLAIN = {
    "relu": "Relu",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "gelu": "Gelu",
    "abs": "Abs",
    "sqrt": "Sqrt",
    "softplus": "Softplus",
    "hard_swish": "HardSwish",
}


def activate(graph: Graph, x: str, activation: str, arguments: tuple[float, ...], dtype: str) -> str:
    """Add the activation's nodes to the graph, and return the name of their result."""
    constants = [np.asarray(value).astype(dtype) for value in ((0, 6) if activation == "relu6" else arguments)]
    match activation:
        case "none":
            return x
        case "relu6" | "clamp":
            return graph.node("Clip", x, *constants)
        case "square":
            return graph.node("Mul", x, x)
        case "leaky_relu":
            return graph.node("LeakyRelu", x, alpha=arguments[0])
        case "elu":
            return graph.node("Elu", x, alpha=arguments[0])
        case "swish":
            return graph.node("Mul", x, graph.node("Sigmoid", graph.node("Mul", x, constants[0])))
        case "linear":
            return graph.node("Add", graph.node("Mul", x, constants[0]), constants[1])
        case "scaled_tanh":
            return graph.node("Mul", graph.node("Tanh", graph.node("Mul", x, constants[1])), constants[0])
    return graph.node(_PLAIN[activation], x)
