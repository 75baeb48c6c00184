"""Convolution."""

from functools import partial

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.fused import FUSED, activate, affine
from acl_validate.backends.openvino.nodes import ends, ints, per_channel, shape_of
from acl_validate.backends.openvino.table import FACTORS, builder
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

_builder = partial(builder, lowers=FACTORS, weights=["weights", "bias"], only=FUSED)


def _grouped(weights: Node, groups: int) -> Node:
    first, *rest = shape_of(weights)
    return weights if groups == 1 else ops.reshape(weights, ints([groups, first // groups, *rest]), False)


@_builder("conv")
def conv(
    x: Node,
    weights: Node,
    bias: Node | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    activation: str,
    activation_args: tuple[float, ...],
) -> Node:
    build = ops.convolution if groups == 1 else ops.group_convolution
    y = build(x, _grouped(weights, groups), list(stride), *ends(pads), list(dilation))
    return activate(affine(y, None, per_channel(bias, y)), activation, activation_args)


@_builder("conv_transpose")
def conv_transpose(
    x: Node,
    weights: Node,
    bias: Node | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    output_padding: Shape,
    activation: str,
    activation_args: tuple[float, ...],
) -> Node:
    build = ops.convolution_backprop_data if groups == 1 else ops.group_convolution_backprop_data
    weights, more = _grouped(weights, groups), list(output_padding)
    y = build(x, weights, list(stride), None, *ends(pads), list(dilation), output_padding=more)
    return activate(affine(y, None, per_channel(bias, y)), activation, activation_args)
