"""Convolution."""

from typing import Any

from acl_validate.backends.onnx.activations import activate
from acl_validate.backends.onnx.arguments import SIGNED_WEIGHTS, convolution_window, encoding
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


@STANDARD.builder("conv", dtypes=FLOATS, node="Conv")
def conv(
    graph: Graph,
    x: Value,
    weights: Value,
    bias: Value | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    activation: str,
    activation_args: tuple[float, ...],
    auto_pad: str,
) -> Value:
    window = convolution_window(stride, pads, dilation, groups, auto_pad)
    y = graph.node("Conv", x, weights, bias, kernel_shape=weights.shape[2:], **window)
    return activate(graph, y, activation, activation_args)


@STANDARD.builder(
    "conv",
    name="QLinearConv",
    dtypes=["qasymm8", "qasymm8_signed"],
    node="QLinearConv",
    only={"weights_dtype": SIGNED_WEIGHTS},
)
def quantized_conv(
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
    x_scale: float,
    x_zero_point: int,
    weights_scale: Any,
    weights_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Value:
    return graph.node(
        "QLinearConv",
        x,
        *encoding(x, x_scale, x_zero_point),
        weights,
        *encoding(weights, weights_scale, weights_zero_point),
        *encoding(x, out_scale, out_zero_point),
        bias,
        kernel_shape=weights.shape[2:],
        **convolution_window(stride, pads, dilation, groups, auto_pad),
    )


@STANDARD.builder("conv_transpose", dtypes=FLOATS, node="ConvTranspose")
def conv_transpose(
    graph: Graph,
    x: Value,
    weights: Value,
    bias: Value | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    output_padding: Shape,
    activation: str,
    activation_args: tuple[float, ...],
    auto_pad: str,
) -> Value:
    # Before opset 11 the text of the "same" modes says that the output keeps the input's size, whatever the stride.
    window = convolution_window(stride, pads, dilation, groups, auto_pad if graph.opset >= 11 else "none")
    y = graph.node(
        "ConvTranspose", x, weights, bias, kernel_shape=weights.shape[2:], output_padding=output_padding, **window
    )
    return activate(graph, y, activation, activation_args)
