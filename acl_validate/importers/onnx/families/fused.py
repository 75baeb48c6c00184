"""The nodes that ONNX Runtime's optimisers and quantisers write in place of several, attention aside."""

from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value, derived, known
from acl_validate.importers.onnx.families.convolution import convolution
from acl_validate.importers.onnx.families.matrix import gemm, integer_product
from acl_validate.importers.onnx.families.windows import window
from acl_validate.importers.onnx.nodes import Node, maps

_ACTIVATIONS = {"Relu": "relu", "Sigmoid": "sigmoid", "Tanh": "tanh", "LeakyRelu": "leaky_relu", "Clip": "clamp"}
_EPSILON = 1e-12


@maps("com.microsoft.BiasGelu", "com.microsoft.FastGelu")
def _bias_gelu(node: Node) -> Layer:
    attrs, bias = {"approximate": "tanh" if node.op_type.endswith("FastGelu") else "none"}, node.optional(1)
    return Layer("bias_gelu", {"x": node[0], "bias": bias}, attrs) if bias else Layer("gelu", {"x": node[0]}, attrs)


@maps("com.microsoft.QuickGelu")
def _quick_gelu(node: Node) -> Layer:
    return Layer("swish", {"x": node[0]}, {"beta": node.get("alpha", 1.702)})


@maps("com.microsoft.FusedMatMul")
def _fused_matmul(node: Node) -> Layer:
    def operand(position: int, letter: str) -> Value:
        """transBatch moves the first axis to just before the last."""
        x = node[position]
        return x.transposed(*range(1, x.rank - 1), 0, x.rank - 1) if node.get(f"transBatch{letter}") else x

    attrs = {
        "alpha": node.get("alpha", 1),
        "transpose_a": bool(node.get("transA")),
        "transpose_b": bool(node.get("transB")),
    }
    return Layer("batched_gemm", {"a": operand(0, "A"), "b": operand(1, "B")}, attrs)


def _activated(node: Node, layer: Layer, arguments: list[float]) -> Layer | list[Value]:
    name = node.get("activation")
    if name == "HardSigmoid":
        return [node.call.one("hard_sigmoid", dict(zip(("alpha", "beta"), arguments)), x=node.call(layer)[0])]
    need(name in (None, *_ACTIVATIONS), f"no operator has {name} as its fused activation")
    fused: dict[str, Any] = {"activation": _ACTIVATIONS.get(name)}
    if name in ("LeakyRelu", "Clip"):
        fused["activation_args"] = arguments[: 1 if name == "LeakyRelu" else 2]
    return replace(layer, attrs={**layer.attrs, **fused})


@maps("com.microsoft.FusedConv")
def _fused_conv(node: Node) -> Layer | list[Value]:
    layer = convolution("conv", node, window(node))
    if (residual := node.optional(3)) is not None:
        layer = Layer("add", {"x": node.call(layer)[0], "y": residual})
    return _activated(node, layer, node.get("activation_params", []))


@maps("com.microsoft.FusedGemm")
def _fused_gemm(node: Node) -> Layer | list[Value]:
    return _activated(node, gemm(node), [node.get(f"activation_{name}", 0) for name in ("alpha", "beta")])


@maps("com.microsoft.SkipLayerNormalization", "com.microsoft.SkipSimplifiedLayerNormalization")
def _skip_norm(node: Node) -> list[Value | None]:
    """Its other two outputs are statistics for training."""
    x, is_rms = node[0], "Simplified" in node.op_type
    inputs = {"x": x, "residual": node[1].broadcast(*x.shape), "scale": node[2]}
    biases = {"x_bias": node.optional(3)} if is_rms else {"bias": node.optional(3), "x_bias": node.optional(4)}
    attrs = {"epsilon": node.get("epsilon", _EPSILON), "return_sum": node.wants(3)}
    y, *total = node.call(Layer("add_rms_norm" if is_rms else "add_layer_norm", {**inputs, **biases}, attrs))
    return [y, None, None, *total]


@maps("com.microsoft.EmbedLayerNormalization")
def _embed_norm(node: Node) -> list[Value | None]:
    """The embeddings of words, positions and segments, added and normalised; and the length of each sequence."""
    ids, mask, call = node[0], node.optional(7), node.call
    positions = node.optional(8) or known(np.arange(ids.shape[1], dtype=np.int32))
    total = call.one("gather", x=node[2], indices=ids)
    last = call.one("gather", x=node[3], indices=positions.broadcast(*ids.shape))
    if (segments := node.optional(1)) is not None:
        total, last = call.one("add", x=total, y=last), call.one("gather", x=node[4], indices=segments)
    inputs = {"x": total, "residual": last, "scale": node[5], "bias": node[6]}
    attrs = {"epsilon": node.get("epsilon", _EPSILON), "return_sum": node.wants(2)}
    y, *sums = call(Layer("add_layer_norm", inputs, attrs))
    node.get("mask_index_type")  # says whether there is a mask
    lengths = (
        derived(ids.shape[:1], lambda seen: (seen == 1).sum(1, np.int32), mask) if mask else ids.zeros(ids.shape[0])
    )
    return [y, lengths, *sums]


def scaled_product(node: Node, sums: Value, scales: tuple[Value, Value], bias: Value | None) -> Value:
    """Integer sums as floats."""
    call, (first, second) = node.call, scales
    y = call.one("mul", x=call.one("cast", {"to": first.dtype}, x=sums), y=call.one("mul", x=first, y=second))
    return y if bias is None else call.one("add", x=y, y=bias)


@maps("com.microsoft.MatMulIntegerToFloat")
def _integer_to_float(node: Node) -> list[Value]:
    sums = integer_product(node, node[0], node[1], node.optional(4), node.optional(5))
    return [scaled_product(node, sums, (node[2], node[3]), node.optional(6))]


@maps("com.microsoft.DynamicQuantizeMatMul")
def _dynamic_product(node: Node) -> list[Value]:
    codes, scale, zero_point = node.call(Layer("dynamic_quantize", {"x": node[0]}))
    sums = integer_product(node, codes, node[1], zero_point, node.optional(3))
    return [scaled_product(node, sums, (scale, node[2]), node.optional(4))]
