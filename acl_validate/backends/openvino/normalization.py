"""Normalisation and softmax."""

from functools import partial

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.fused import affine
from acl_validate.backends.openvino.nodes import ints, per_channel, rank_of, real, shape_of, spatial_axes
from acl_validate.backends.openvino.table import builder

_layer = partial(builder, weights=["scale", "bias", "mean", "variance"])

builder("softmax")(lambda x, axis: ops.softmax(x, axis))
builder("log_softmax")(lambda x, axis: ops.log_softmax(x, axis))
builder("mean_stddev_norm")(
    lambda x, axes, epsilon, epsilon_mode: ops.mvn(x, ints(axes), True, epsilon, f"{epsilon_mode}_sqrt")
)


def _axes_from(x: Node, axis: int) -> Node:
    return ints(range(rank_of(x))[axis:])


@_layer("layer_norm")
def layer_norm(x: Node, scale: Node | None, bias: Node | None, axis: int, epsilon: float) -> Node:
    return affine(ops.mvn(x, _axes_from(x, axis), True, epsilon, "inside_sqrt"), scale, bias)


@_layer("rms_norm")
def rms_norm(x: Node, scale: Node | None, axis: int, epsilon: float) -> Node:
    """No opset has it. This is the pattern that the plug-in replaces with its RMS kernel."""
    mean = ops.reduce_mean(ops.power(x, real(2)), _axes_from(x, axis), True)
    return affine(ops.multiply(x, ops.power(ops.sqrt(ops.add(mean, real(epsilon))), real(-1))), scale, None)


@_layer("instance_norm")
def instance_norm(x: Node, scale: Node | None, bias: Node | None, epsilon: float) -> Node:
    standardised = ops.mvn(x, spatial_axes(x), True, epsilon, "inside_sqrt")
    return affine(standardised, per_channel(scale, x), per_channel(bias, x))


def _required(x: Node, scale: Node | None, bias: Node | None) -> tuple[Node, Node]:
    """For operators with no optional inputs: an absent one is the constant that changes nothing."""
    channels = shape_of(x)[1]
    return scale or real([1] * channels), bias or real([0] * channels)


@_layer("group_norm")
def group_norm(x: Node, scale: Node | None, bias: Node | None, groups: int, epsilon: float) -> Node:
    return ops.group_normalization(x, *_required(x, scale, bias), groups, epsilon)


@_layer("batch_norm")
def batch_norm(x: Node, mean: Node, variance: Node, scale: Node | None, bias: Node | None, epsilon: float) -> Node:
    return ops.batch_norm_inference(x, *_required(x, scale, bias), mean, variance, epsilon)


@builder("local_response_norm", only={"rank": [4], "size": [1, 3, 5, 7], "region": ["channels", "plane"]})
def local_response_norm(x: Node, size: int, alpha: float, beta: float, bias: float, region: str) -> Node:
    return ops.lrn(x, ints([1]) if region == "channels" else spatial_axes(x), alpha, beta, bias, size)


@builder("l2_normalize", only={"epsilon_mode": ["max_sum", "add"]})
def l2_normalize(x: Node, axis: int, epsilon: float, epsilon_mode: str) -> Node:
    return ops.normalize_l2(x, ints([axis]), epsilon, epsilon_mode.removesuffix("_sum"))
