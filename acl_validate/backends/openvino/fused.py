"""What follows a layer in a model as nodes of its own, which the plug-in fuses into the layer."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import real
from acl_validate.backends.openvino.table import Builder

ACTIVATIONS: dict[str, Builder] = {
    "none": lambda x: x,
    "relu": ops.relu,
    "relu6": lambda x: ops.clamp(x, 0, 6),
    "sigmoid": ops.sigmoid,
    "tanh": ops.tanh,
    "gelu": lambda x: ops.gelu(x, "ERF"),
    "abs": ops.abs,
    "sqrt": ops.sqrt,
    "softplus": ops.softplus,
    "hard_swish": ops.hswish,
    "clamp": ops.clamp,
    "leaky_relu": lambda x, slope: ops.prelu(x, real([slope])),
    "elu": ops.elu,
    "swish": lambda x, beta: ops.swish(x, real(beta)),
}
FUSED = {"activation": list(ACTIVATIONS)}


def affine(x: Node, scale: Node | None, bias: Node | None) -> Node:
    scaled = x if scale is None else ops.multiply(x, scale)
    return scaled if bias is None else ops.add(scaled, bias)


def activate(x: Node, activation: str, arguments: tuple[float, ...]) -> Node:
    found: Node = ACTIVATIONS[activation](x, *arguments)
    return found
