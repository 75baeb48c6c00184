"""Layers with weights, pooling and resizing. Images have their channels last."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value, derived
from acl_validate.importers.tflite.nodes import Node, maps

_NEAREST = {"half_pixel": "round_prefer_ceil", "asymmetric": "floor", "align_corners": "round_prefer_ceil"}


def _window(node: Node, axes: str) -> dict[str, Any]:
    stride = [node.get(f"stride{axis}") for axis in axes]
    return {"stride": stride, "auto_pad": "valid" if node.get("padding") else "same_upper"}


def _dilation(node: Node, axes: str) -> list[int]:
    return [node.get(f"dilation{axis}Factor", 1) for axis in axes]


def _weights(node: Node, x: Value, weights: Value) -> Value:
    """int8 weights with no offset are symmetric. Beside float activations, they are made floats to go on with."""
    encoding = weights.quantization
    if encoding is None:
        return weights
    if x.quantization is not None:
        is_symmetric = encoding.dtype == "qasymm8_signed" and encoding.zero_point == 0
        return replace(weights, quantization=encoding._replace(dtype="qsymm8")) if is_symmetric else weights
    node.call.approximation = "no operator quantises a convolution's activations as it runs"
    scales = np.reshape(encoding.scale, [-1 if axis == encoding.axis else 1 for axis in range(weights.rank)])
    real = derived(
        weights.shape, lambda codes: ((codes - float(encoding.zero_point)) * scales).astype(x.dtype), weights
    )
    return replace(real, dtype=x.dtype, quantization=None)


def _bias(bias: Value | None) -> Value | None:
    """Beside 16-bit activations it has 64 bits, and seldom needs them."""
    if bias is None or bias.dtype != "int64":
        return bias
    need(bias.data is None or np.abs(bias.data).max() < 2**31, "its bias needs more than 32 bits")
    return bias.cast("int32")


@maps("CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D")
def _convolution(node: Node) -> Layer:
    x, axes = node[0], "DHW" if node.type == "CONV_3D" else "HW"
    weights = _weights(node, x, node[1])
    if node.type != "CONV_2D":  # these have their outputs last
        weights = weights.transposed(*((4, 0, 1, 2, 3) if node.type == "CONV_3D" else (3, 1, 2, 0)))
    attrs = _window(node, axes) | {"dilation": _dilation(node, axes), "groups": x.shape[-1] // weights.shape[-1]}
    return node.activated(node.image("conv", attrs, x=x, weights=weights, bias=_bias(node.optional(2))))


@maps("TRANSPOSE_CONV")
def _transposed(node: Node) -> Layer:
    """The node is told the size of its output, which may end after the last window."""
    x, attrs = node[2], _window(node, "HW")
    weights = _weights(node, x, node[1]).transposed(3, 1, 2, 0)
    axes = list(zip(x.shape[1:3], weights.shape[1:3], attrs["stride"], node.setting(0)[1:3]))
    spare = [(size - 1) * stride + kernel - wanted for size, kernel, stride, wanted in axes]
    usual = [0 if attrs["auto_pad"] == "valid" else kernel - stride for _, kernel, stride, _ in axes]
    if spare != usual or min(spare) < 0:
        pads = [(max(total, 0) // 2, max(total, 0) - max(total, 0) // 2) for total in spare]
        attrs |= {"auto_pad": None, "pads": pads, "output_padding": [max(-total, 0) for total in spare]}
    return node.activated(node.image("conv_transpose", attrs, x=x, weights=weights, bias=_bias(node.optional(3))))


@maps("FULLY_CONNECTED")
def _fully_connected(node: Node) -> Layer:
    need(not node.get("weightsFormat"), "its weights are shuffled")
    x, weights, bias = node[0], node[1], _bias(node.optional(2))
    if not node.get("keepNumDims"):
        x = x.reshaped(math.prod(x.shape) // weights.shape[1], weights.shape[1])
    if x.quantization is None and weights.quantization is not None:
        return node.activated(_with_float_activations(x, weights, bias))
    return node.activated(node.layer("fully_connected", x=x, weights=_weights(node, x, weights), bias=bias))


def _with_float_activations(x: Value, weights: Value, bias: Value | None) -> Layer:
    """Dynamic-range quantisation: int8 weights with a scale for each row."""
    encoding, rows = weights.quantization, weights.shape[0]
    need(encoding and weights.dtype == "int8" and not encoding.zero_point, "its weights are not symmetric int8")
    assert encoding is not None
    scales = np.broadcast_to(np.array(encoding.scale, x.dtype)[:, None], (rows, 1))
    codes = replace(weights, quantization=None).cast("uint8")
    inputs = {"a": x, "weights": codes, "scales": Value(x.dtype, scales.shape, scales, constant=True), "bias": bias}
    return Layer("block_matmul", inputs, {"format": "int8", "block_size": 0})


@maps("BATCH_MATMUL")
def _batch_matmul(node: Node) -> Layer:
    def operand(x: Value, transpose: bool) -> Value:
        return x.transposed(*range(x.rank - 2), -1, -2) if transpose else x

    return node.layer("matmul", a=operand(node[0], node.get("adjX")), b=operand(node[1], node.get("adjY")))


@maps("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D")
def _pool(node: Node) -> Layer:
    op = {"MAX": "max_pool", "AVERAGE": "avg_pool", "L2": "rms_pool"}[node.type.partition("_")[0]]
    attrs = _window(node, "HW") | {"kernel": (node.get("filterHeight"), node.get("filterWidth"))}
    return node.activated(node.image(op, attrs, x=node[0]))


@maps("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def _resize(node: Node) -> Layer:
    coordinates = "half_pixel" if node.get("halfPixelCenters") else "asymmetric"
    coordinates = "align_corners" if node.get("alignCorners") else coordinates
    mode = {"mode": "linear"} if node.type == "RESIZE_BILINEAR" else {"nearest": _NEAREST[coordinates]}
    return node.image("resize", {"output_size": node.setting(1), "coordinates": coordinates, **mode}, x=node[0])


@maps("DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
def _depth(node: Node) -> Layer:
    return node.image(node.type.lower(), {"block": node.get("blockSize")}, x=node[0])


@maps("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")
def _batch(node: Node) -> Layer:
    x, to_batch = node[0], node.type == "SPACE_TO_BATCH_ND"
    need(not (to_batch and x.quantization and x.quantization.zero_point), "space_to_batch has no quantised form")
    attrs = {"block": node.setting(1), "pads" if to_batch else "crops": node.setting(2)}
    return node.image(node.type.lower().removesuffix("_nd"), attrs, x=x)


@maps("LOCAL_RESPONSE_NORMALIZATION")
def _local_response_norm(node: Node) -> Layer:
    attrs = {name: node.get(name) for name in ("alpha", "beta", "bias")}
    return node.image("local_response_norm", attrs | {"size": 2 * node.get("radius") + 1, "scaled": False}, x=node[0])
