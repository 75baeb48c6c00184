"""The runtime's own nodes for floats, and its nodes for sequences of tensors."""

import numpy as np

from acl_validate.backends.onnx.arguments import convolution_window
from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators.shaping import Part
from acl_validate.backends.onnxruntime.operators import CONTRIB, DOUBLE, OWN, SINGLE, TYPES
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

_FUSED = {"relu": "Relu", "sigmoid": "Sigmoid", "tanh": "Tanh", "leaky_relu": "LeakyRelu", "clamp": "Clip"}


@OWN.builder("conv", name="FusedConv", dtypes=["float32"], only={"activation": list(_FUSED)})
def fused_conv(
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
    fused = {"activation": _FUSED[activation], "activation_params": list(map(float, activation_args)) or None}
    options = convolution_window(stride, pads, dilation, groups, auto_pad) | fused
    return graph.node("FusedConv", x, weights, bias, domain=CONTRIB, **options)


@OWN.builder("crop_and_resize", dtypes=["float32"])
def crop_and_resize(
    graph: Graph, x: Value, boxes: Value, batch_indices: Value, output_size: Shape, method: str, extrapolation: float
) -> Value:
    inputs = x, boxes, batch_indices, np.array(output_size, np.int32)
    return graph.node("CropAndResize", *inputs, domain=CONTRIB, mode=method, extrapolation_value=float(extrapolation))


@OWN.builder("swish", dtypes=SINGLE, replaces=True)
def swish(graph: Graph, x: Value, beta: float) -> Value:
    return graph.node("QuickGelu", x, alpha=float(beta), domain=CONTRIB)


def _define_retired(op: str, node: str) -> None:
    """A node that the runtime keeps from ONNX's first operator sets. Newer models have the standard form."""

    @OWN.builder(op, dtypes=["float32"], opset=9)
    def build(graph: Graph, x: Value, a: float, b: float) -> Value:
        return graph.node(node, x, alpha=float(a), beta=float(b))

    OWN.limit(op, renamed="written out", dtypes=DOUBLE)


_define_retired("linear", "Affine")
_define_retired("scaled_tanh", "ScaledTanh")


@OWN.builder("stack", dtypes=TYPES, replaces=True)
def stack(
    graph: Graph, x0: Value, x1: Value, x2: Part, x3: Part, x4: Part, x5: Part, x6: Part, x7: Part, axis: int
) -> Value:
    parts = graph.node("SequenceConstruct", x0, x1, x2, x3, x4, x5, x6, x7)
    return graph.node("ConcatFromSequence", parts, axis=axis, new_axis=1)


@OWN.builder("unstack", dtypes=[*DOUBLE, "int32", "int64", "bool"], replaces=True)
def unstack(graph: Graph, x: Value, axis: int) -> tuple[Value, ...]:
    parts = graph.node("SplitToSequence", x, axis=axis, keepdims=0)
    return tuple(graph.node("SequenceAt", parts, int64s(position)) for position in range(x.shape[axis]))
