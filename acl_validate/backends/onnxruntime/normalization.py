"""Normalisation."""

import numpy as np

from acl_validate.backends.onnxruntime.adapter import DOUBLE, SINGLE, Graph, backend, run
from acl_validate.backends.onnxruntime.fused import activate
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape


def _or_filled(given: Array | None, value: int, shape: Shape, x: Array) -> Array:
    """ONNX requires these inputs, so an absent one is spelt out."""
    return np.full(shape, value, x.dtype) if given is None else given


def _per_channel(x: Array, scale: Array | None, bias: Array | None) -> tuple[Array, Array]:
    return _or_filled(scale, 1, x.shape[1:2], x), _or_filled(bias, 0, x.shape[1:2], x)


@backend.kernel("layer_norm", dtypes=DOUBLE)
def layer_norm(x: Array, scale: Array | None, bias: Array | None, axis: int, epsilon: float) -> Array:
    return run("LayerNormalization", x, _or_filled(scale, 1, x.shape[axis:], x), bias, axis=axis, epsilon=epsilon)


@backend.kernel("rms_norm", dtypes=DOUBLE)
def rms_norm(x: Array, scale: Array | None, axis: int, epsilon: float) -> Array:
    return run("RMSNormalization", x, _or_filled(scale, 1, x.shape[axis:], x), opset=23, axis=axis, epsilon=epsilon)


@backend.kernel("batch_norm", dtypes=DOUBLE)
def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    scale: Array | None,
    bias: Array | None,
    epsilon: float,
    activation: str,
    activation_args: tuple[float, ...],
    dtype: str,
) -> Array:
    graph = Graph()
    y = graph.node("BatchNormalization", x, *_per_channel(x, scale, bias), mean, variance, epsilon=epsilon)
    return graph.run(activate(graph, y, activation, activation_args, dtype))


@backend.kernel("instance_norm", dtypes=SINGLE)
def instance_norm(x: Array, scale: Array | None, bias: Array | None, epsilon: float) -> Array:
    return run("InstanceNormalization", x, *_per_channel(x, scale, bias), epsilon=epsilon)


# Without float64: by default the operator is defined to take its statistics in float32.
@backend.kernel("group_norm", dtypes=SINGLE)
def group_norm(x: Array, scale: Array | None, bias: Array | None, groups: int, epsilon: float) -> Array:
    return run("GroupNormalization", x, *_per_channel(x, scale, bias), num_groups=groups, epsilon=epsilon)


@backend.kernel("local_response_norm", dtypes=SINGLE, only={"rank": [4]})
def local_response_norm(x: Array, size: int, alpha: float, beta: float, bias: float) -> Array:
    if size % 2 == 0 or not alpha or not beta:
        raise Unsupported("the runtime needs an odd size, and alpha and beta above 0")
    return run("LRN", x, size=size, alpha=alpha, beta=beta, bias=bias)


@backend.kernel("l2_normalize", dtypes=DOUBLE, only={"epsilon": [0.0]})
def l2_normalize(x: Array, axis: int) -> Array:
    return run("LpNormalization", x, axis=axis, p=2)


@backend.kernel("mean_stddev_norm", dtypes=["float32"], only={"epsilon": [1e-9], "epsilon_mode": ["outside"]})
def mean_stddev_norm(x: Array, axes: Shape) -> Array:
    return run("MeanVarianceNormalization", x, axes=axes)
