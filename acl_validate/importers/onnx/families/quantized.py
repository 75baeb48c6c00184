"""Quantised layers in the QOperator form. Each is read as the float node that it stands for."""

from collections.abc import Sequence
from typing import Any

from acl_validate.importers.layers.layer import Layer
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.nodes import Node, layer_of, maps
from acl_validate.importers.onnx.quantization import quantization_at, quantized_input

_PREFIX = "com.microsoft.QLinear"
# The defaults of the float nodes. ONNX has no schema for ONNX Runtime's own.
_DEFAULTS: dict[str, dict[str, Any]] = {"LeakyRelu": {"alpha": 0.01}, "Softmax": {"axis": -1}}


def _as(op_type: str, node: Node, inputs: Sequence[Value | None], result: int) -> Layer:
    """`result` is the position of the output's scale."""
    attributes = {name: node.get(name) for name in node.attributes}
    opset, defaults = attributes.pop("opset", 13), _DEFAULTS.get(op_type, node.defaults)
    quantization = quantization_at(node, result, inputs[0].dtype if inputs[0] else "")
    return layer_of(Node(op_type, opset, inputs, attributes, defaults, node.outputs, quantization))


@maps("QLinearConv")
def _conv(node: Node) -> Layer:
    return _as("Conv", node, [quantized_input(node, 0), quantized_input(node, 3), node.optional(8)], 6)


@maps("com.microsoft.QGemm")
def _gemm(node: Node) -> Layer:
    weights = quantized_input(node, 3, 0 if node.get("transB") else 1)
    return _as("Gemm", node, [quantized_input(node, 0), weights, node.optional(6)], 7)


@maps("QLinearMatMul", f"{_PREFIX}Add", f"{_PREFIX}Mul")
def _binary(node: Node) -> Layer:
    operands = [quantized_input(node, 0), quantized_input(node, 3, -1)]
    return _as(node.op_type.partition("QLinear")[2], node, operands, 6)


@maps(*(_PREFIX + name for name in ("AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax")))
def _unary(node: Node) -> Layer:
    return _as(node.op_type.removeprefix(_PREFIX), node, [quantized_input(node, 0)], 3)


@maps(f"{_PREFIX}Concat")
def _concat(node: Node) -> Layer:
    return _as("Concat", node, [quantized_input(node, position) for position in range(2, len(node.inputs), 3)], 0)
