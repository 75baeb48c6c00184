"""Pooling. ONNX has no adaptive pooling."""

from acl_validate.backends.onnx.arguments import UNORDERED_NAN, pooling_window
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

_MAX_TYPES = (*FLOATS, "int8", "uint8")
WINDOWS = {"rounding": ["floor", "ceil"]}
AVERAGES = {**WINDOWS, "divisor": ["valid", "padded"]}


@STANDARD.builder("max_pool", dtypes=_MAX_TYPES, node="MaxPool", only=WINDOWS, nan=UNORDERED_NAN)
def max_pool(
    graph: Graph, x: Value, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, auto_pad: str
) -> Value:
    return graph.node("MaxPool", x, **pooling_window(kernel, stride, pads, dilation, rounding, auto_pad))


@STANDARD.builder(
    "max_pool_with_indices",
    dtypes=_MAX_TYPES,
    node="MaxPool",
    since=8,
    only={**WINDOWS, "index": ["tensor"]},
    nan=UNORDERED_NAN,
)
def max_pool_with_indices(
    graph: Graph, x: Value, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, auto_pad: str
) -> tuple[Value, ...]:
    return graph.nodes("MaxPool", x, outputs=2, **pooling_window(kernel, stride, pads, dilation, rounding, auto_pad))


@STANDARD.builder("avg_pool", dtypes=FLOATS, node="AveragePool", only=AVERAGES)
def avg_pool(
    graph: Graph,
    x: Value,
    kernel: Shape,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    rounding: str,
    auto_pad: str,
    divisor: str,
) -> Value:
    window = pooling_window(kernel, stride, pads, dilation, rounding, auto_pad)
    return graph.node("AveragePool", x, count_include_pad=int(divisor == "padded"), **window)


@STANDARD.builder("l2_pool", dtypes=FLOATS, node="LpPool", only=WINDOWS)
def l2_pool(
    graph: Graph, x: Value, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, auto_pad: str
) -> Value:
    return graph.node("LpPool", x, p=2, **pooling_window(kernel, stride, pads, dilation, rounding, auto_pad))


@STANDARD.builder("global_max_pool", dtypes=FLOATS, node="GlobalMaxPool", nan=UNORDERED_NAN)
def global_max_pool(graph: Graph, x: Value) -> Value:
    return graph.node("GlobalMaxPool", x)


@STANDARD.builder("global_avg_pool", dtypes=FLOATS, node="GlobalAveragePool")
def global_avg_pool(graph: Graph, x: Value) -> Value:
    return graph.node("GlobalAveragePool", x)
