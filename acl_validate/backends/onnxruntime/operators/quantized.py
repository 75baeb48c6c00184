"""The runtime's own nodes for quantised tensors."""

import math
from typing import Any

from acl_validate.backends.onnx.arguments import CODES8, SIGNED_WEIGHTS, convolution_window, encoding, pooling_window
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators.pooling import AVERAGES, WINDOWS
from acl_validate.backends.onnxruntime.operators import CONTRIB, OWN
from acl_validate.backends.onnxruntime.operators.limits import check_pads
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs

_ASYMMETRIC = ("qasymm8", "qasymm8_signed")
_WEIGHTS = {"weights_dtype": SIGNED_WEIGHTS}


def _define_arithmetic(op: str, node: str) -> None:
    @OWN.builder(op, dtypes=CODES8)
    def build(
        graph: Graph,
        x: Value,
        y: Value,
        x_scale: float,
        x_zero_point: int,
        y_scale: float,
        y_zero_point: int,
        out_scale: float,
        out_zero_point: int,
    ) -> Value:
        operands = x, *encoding(x, x_scale, x_zero_point), y, *encoding(y, y_scale, y_zero_point)
        return graph.node(node, *operands, *encoding(x, out_scale, out_zero_point), domain=CONTRIB)


_define_arithmetic("add", "QLinearAdd")
_define_arithmetic("mul", "QLinearMul")


@OWN.builder("sigmoid", dtypes=CODES8)
def sigmoid(graph: Graph, x: Value, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int) -> Value:
    encodings = *encoding(x, x_scale, x_zero_point), *encoding(x, out_scale, out_zero_point)
    return graph.node("QLinearSigmoid", x, *encodings, domain=CONTRIB)


@OWN.builder("leaky_relu", dtypes=CODES8)
def leaky_relu(
    graph: Graph, x: Value, slope: float, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Value:
    encodings = *encoding(x, x_scale, x_zero_point), *encoding(x, out_scale, out_zero_point)
    return graph.node("QLinearLeakyRelu", x, *encodings, alpha=float(slope), domain=CONTRIB)


@OWN.builder("softmax", name="QLinearSoftmax", dtypes=_ASYMMETRIC)
def softmax(
    graph: Graph, x: Value, axis: int, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Value:
    encodings = *encoding(x, x_scale, x_zero_point), *encoding(x, out_scale, out_zero_point)
    # The node has an attribute called opset, which picks the meaning of axis.
    return graph.node("QLinearSoftmax", x, *encodings, domain=CONTRIB, axis=axis, opset=13)


@OWN.builder("conv", name="QLinearConv", replaces=True, dtypes=_ASYMMETRIC, layouts=LAYOUTS, only=_WEIGHTS)
def conv(
    graph: Graph,
    x: Value,
    weights: Value,
    bias: Value | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    auto_pad: str,
    weights_dtype: str,
    layout: str,
    x_scale: float,
    x_zero_point: int,
    weights_scale: Any,
    weights_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Value:
    """The standard node, and the runtime's form of it for channel-last images."""
    options = convolution_window(stride, pads, dilation, groups, auto_pad)
    if layout == "NHWC":
        weights = graph.transpose(weights, (0, x.ndim - 1, *range(1, x.ndim - 1)))  # they stay channel-first
        options |= {"domain": CONTRIB, "channels_last": 1}
    operands = x, *encoding(x, x_scale, x_zero_point), weights, *encoding(weights, weights_scale, weights_zero_point)
    return graph.node("QLinearConv", *operands, *encoding(x, out_scale, out_zero_point), bias, **options)


@OWN.builder("fully_connected", name="QGemm", dtypes=_ASYMMETRIC, only={"rank": [2], **_WEIGHTS})
def fully_connected(
    graph: Graph,
    x: Value,
    weights: Value,
    bias: Value | None,
    weights_dtype: str,
    x_scale: float,
    x_zero_point: int,
    weights_scale: Any,
    weights_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Value:
    operands = x, *encoding(x, x_scale, x_zero_point), weights, *encoding(weights, weights_scale, weights_zero_point)
    return graph.node("QGemm", *operands, bias, *encoding(x, out_scale, out_zero_point), domain=CONTRIB, transB=1)


@OWN.builder("max_pool", name="NhwcMaxPool", dtypes=["int8", "uint8"], layouts=["NHWC"], only=WINDOWS)
def max_pool(
    graph: Graph, x: Value, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, auto_pad: str
) -> Value:
    check_pads(kernel, pads, auto_pad)
    window = pooling_window(kernel, stride, pads, dilation, rounding, auto_pad)
    return graph.node("NhwcMaxPool", x, domain=CONTRIB, **window)


@OWN.builder("avg_pool", name="QLinearAveragePool", dtypes=CODES8, layouts=LAYOUTS, only=AVERAGES)
def avg_pool(
    graph: Graph,
    x: Value,
    kernel: Shape,
    stride: Shape,
    pads: PadPairs,
    rounding: str,
    auto_pad: str,
    divisor: str,
    layout: str,
    x_scale: float,
    x_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Value:
    check_pads(kernel, pads, auto_pad)
    return graph.node(
        "QLinearAveragePool",
        x,
        *encoding(x, x_scale, x_zero_point),
        *encoding(x, out_scale, out_zero_point),
        domain=CONTRIB,
        channels_last=int(layout == "NHWC"),
        count_include_pad=int(divisor == "padded"),
        **pooling_window(kernel, stride, pads, (1,), rounding, auto_pad),
    )


@OWN.builder("global_avg_pool", name="QLinearGlobalAveragePool", dtypes=CODES8, layouts=LAYOUTS)
def global_avg_pool(
    graph: Graph, x: Value, layout: str, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Value:
    if math.prod(x.shape[1:-1] if layout == "NHWC" else x.shape[2:]) >= 2**24:
        raise Unsupported("QLinearGlobalAveragePool takes planes of under 2^24 elements")
    encodings = *encoding(x, x_scale, x_zero_point), *encoding(x, out_scale, out_zero_point)
    return graph.node("QLinearGlobalAveragePool", x, *encodings, domain=CONTRIB, channels_last=int(layout == "NHWC"))
