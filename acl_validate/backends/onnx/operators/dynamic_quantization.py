"""What a dynamically quantised model has, besides MatMulInteger."""

from acl_validate.backends.onnx.arguments import convolution_window
from acl_validate.backends.onnx.graph import Graph, Value, like
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


@STANDARD.builder("dynamic_quantize", node="DynamicQuantizeLinear")
def dynamic_quantize(graph: Graph, x: Value) -> tuple[Value, ...]:
    return graph.nodes("DynamicQuantizeLinear", x, outputs=3)


@STANDARD.builder("integer_conv", node="ConvInteger")
def integer_conv(
    graph: Graph,
    x: Value,
    weights: Value,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    auto_pad: str,
    x_zero_point: int,
    weights_zero_point: int,
    weights_dtype: str,
) -> Value:
    window = convolution_window(stride, pads, dilation, groups, auto_pad)
    zero_points = like(x, x_zero_point), like(weights, weights_zero_point)
    return graph.node("ConvInteger", x, weights, *zero_points, kernel_shape=weights.shape[2:], **window)
