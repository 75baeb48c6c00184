"""Normalisation. Where an operator set has no node for one, it is written out as exporters do."""

import math
from collections.abc import Sequence

import numpy as np

from acl_validate.backends.onnx.activations import activate
from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value, like
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import Shape


def _or_filled(graph: Graph, given: Value | None, value: int, shape: Shape, x: Value) -> Value:
    """ONNX requires these inputs, so an absent one is spelt out."""
    return graph.constant(np.full(shape, value, x.dtype)) if given is None else given


def _per_channel(graph: Graph, x: Value, scale: Value | None, bias: Value | None) -> tuple[Value, Value]:
    return _or_filled(graph, scale, 1, x.shape[1:2], x), _or_filled(graph, bias, 0, x.shape[1:2], x)


def _over_root_mean_square(graph: Graph, x: Value, axes: Sequence[int], epsilon: float) -> Value:
    mean_square = graph.node("ReduceMean", graph.node("Pow", x, like(x, 2)), axes=axes)
    return graph.node("Div", x, graph.node("Sqrt", graph.node("Add", mean_square, like(x, epsilon))))


def _standardised(graph: Graph, x: Value, axes: Sequence[int], epsilon: float) -> Value:
    centred = graph.node("Sub", x, graph.node("ReduceMean", x, axes=axes))
    return _over_root_mean_square(graph, centred, axes, epsilon)


def _scaled_and_shifted(graph: Graph, x: Value, scale: Value | None, bias: Value | None) -> Value:
    scaled = x if scale is None else graph.node("Mul", x, scale)
    return scaled if bias is None else graph.node("Add", scaled, bias)


def _trailing_axes(graph: Graph, x: Value, first: int) -> list[int]:
    return [graph.axis(axis - x.ndim, x.ndim) for axis in range(first % x.ndim, x.ndim)]


# These three are defined to take their statistics in float32, so they have no float64.


@STANDARD.builder("layer_norm", dtypes=NARROW_FLOATS, node="Mul")
def layer_norm(graph: Graph, x: Value, scale: Value | None, bias: Value | None, axis: int, epsilon: float) -> Value:
    if graph.has("LayerNormalization"):
        scale = _or_filled(graph, scale, 1, x.shape[axis:], x)
        return graph.node("LayerNormalization", x, scale, bias, axis=axis, epsilon=float(epsilon))
    y = _standardised(graph, graph.cast(x, np.float32), _trailing_axes(graph, x, axis), epsilon)
    return _scaled_and_shifted(graph, graph.cast(y, x.dtype), scale, bias)


@STANDARD.builder("rms_norm", dtypes=NARROW_FLOATS, node="Mul")
def rms_norm(graph: Graph, x: Value, scale: Value | None, axis: int, epsilon: float) -> Value:
    if graph.has("RMSNormalization"):
        scale = _or_filled(graph, scale, 1, x.shape[axis:], x)
        return graph.node("RMSNormalization", x, scale, axis=axis, epsilon=float(epsilon))
    y = _over_root_mean_square(graph, graph.cast(x, np.float32), _trailing_axes(graph, x, axis), epsilon)
    return _scaled_and_shifted(graph, graph.cast(y, x.dtype), scale, None)


@STANDARD.builder("group_norm", dtypes=NARROW_FLOATS, node="Mul")
def group_norm(graph: Graph, x: Value, scale: Value | None, bias: Value | None, groups: int, epsilon: float) -> Value:
    if graph.opset >= 21:  # the node of opset 18 has a scale for each group, not for each channel
        factors = _per_channel(graph, x, scale, bias)
        y = graph.node("GroupNormalization", x, *factors, num_groups=groups, epsilon=float(epsilon))
        return y.known_as(x.shape, x.dtype)
    grouped = graph.reshape(graph.cast(x, np.float32), (x.shape[0], groups, math.prod(x.shape[1:]) // groups))
    y = graph.reshape(instance_norm(graph, grouped, None, None, epsilon), x.shape)
    along_channels = (x.shape[1], *[1] * (x.ndim - 2))
    scale, bias = (factor and graph.reshape(factor, along_channels) for factor in (scale, bias))
    return _scaled_and_shifted(graph, graph.cast(y, x.dtype), scale, bias)


@STANDARD.builder("batch_norm", dtypes=FLOATS, node="BatchNormalization")
def batch_norm(
    graph: Graph,
    x: Value,
    mean: Value,
    variance: Value,
    scale: Value | None,
    bias: Value | None,
    epsilon: float,
    activation: str,
    activation_args: tuple[float, ...],
) -> Value:
    factors = _per_channel(graph, x, scale, bias)
    y = graph.node("BatchNormalization", x, *factors, mean, variance, epsilon=float(epsilon))
    return activate(graph, y, activation, activation_args)


@STANDARD.builder("instance_norm", dtypes=NARROW_FLOATS, node="InstanceNormalization")
def instance_norm(graph: Graph, x: Value, scale: Value | None, bias: Value | None, epsilon: float) -> Value:
    return graph.node("InstanceNormalization", x, *_per_channel(graph, x, scale, bias), epsilon=float(epsilon))


@STANDARD.builder("local_response_norm", dtypes=NARROW_FLOATS, node="LRN")
def local_response_norm(graph: Graph, x: Value, size: int, alpha: float, beta: float, bias: float) -> Value:
    return graph.node("LRN", x, size=size, alpha=float(alpha), beta=float(beta), bias=float(bias))


@STANDARD.builder("l2_normalize", dtypes=FLOATS, node="LpNormalization", only={"epsilon": [0.0]})
def l2_normalize(graph: Graph, x: Value, axis: int) -> Value:
    return graph.node("LpNormalization", x, axis=axis, p=2)


# The node's definition adds a float32 constant, so it has no other type.
@STANDARD.builder(
    "mean_stddev_norm",
    dtypes=["float32"],
    node="MeanVarianceNormalization",
    only={"epsilon": [1e-9], "epsilon_mode": ["outside"]},
)
def mean_stddev_norm(graph: Graph, x: Value, axes: Shape) -> Value:
    y = graph.node("MeanVarianceNormalization", x, axes=[graph.axis(axis, x.ndim) for axis in axes])
    return y.known_as(x.shape, x.dtype)
