"""Convolution and its transpose: channels last, with "same" or "valid" padding only."""

from typing import Any

from acl_validate.backends.litert.layers import STEPS, WEIGHTS, layer_bias, reordered
from acl_validate.backends.litert.nodes import Tensor, Type, constant, node, options
from acl_validate.backends.litert.table import ACTIVATIONS, FUSED, PADDINGS, kernel
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape

_DEPTHWISE_CHANNELS = 4832  # kAccBufferMaxSize, in kernels/internal/optimized/depthwiseconv_float.h


def _settings(table: str, stride: Shape, dilation: Shape, auto_pad: str, activation: str, **fields: Any) -> Any:
    fields |= {f"stride{axis}": step for axis, step in zip("WHD", stride[::-1])}
    fields |= {f"dilation{axis}Factor": step for axis, step in zip("WHD", dilation[::-1])}
    return options(table, padding=PADDINGS[auto_pad], fusedActivationFunction=ACTIVATIONS[activation], **fields)


def _spread(x: Tensor, weights: Tensor, stride: Shape, dilation: Shape, auto_pad: str) -> Tensor:
    """A transposed convolution is told the shape of its output."""
    axes = zip(x.shape[1:-1], weights.shape[1:-1], stride, dilation)
    sizes = [size * s if auto_pad == "same_upper" else (size - 1) * s + (k - 1) * d + 1 for size, k, s, d in axes]
    return constant([x.shape[0], *sizes, weights.shape[-1]])


def conv_2d(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    result: Type,
    stride: Shape,
    dilation: Shape,
    groups: int,
    auto_pad: str,
    activation: str,
) -> Any:
    """The groups follow from the weights' shape."""
    settings = _settings("Conv2D", stride, dilation, auto_pad, activation)
    return node("CONV_2D", [x, weights, layer_bias(bias, x, weights, required=True)], result, settings)


def depthwise_conv_2d(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    result: Type,
    stride: Shape,
    dilation: Shape,
    groups: int,
    auto_pad: str,
    activation: str,
) -> Any:
    if groups != x.shape[-1]:
        raise Unsupported("a depthwise convolution has a group for each channel")
    if x.type.storage == "float32" and weights.shape[0] > _DEPTHWISE_CHANNELS:
        raise Unsupported(f"the float32 depthwise kernel never returns with over {_DEPTHWISE_CHANNELS} output channels")
    multiplier = weights.shape[0] // groups
    if multiplier >= 2**15:
        raise Unsupported("DEPTHWISE_CONV_2D refuses a depth multiplier beyond int16")
    settings = _settings("DepthwiseConv2D", stride, dilation, auto_pad, activation, depthMultiplier=multiplier)
    # It accepts a model without a bias and then crashes. Converters always write one.
    inputs = [x, reordered(weights, (3, 1, 2, 0), channel_axis=3), layer_bias(bias, x, weights, required=True)]
    return node("DEPTHWISE_CONV_2D", inputs, result, settings)


def conv_3d(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    result: Type,
    stride: Shape,
    dilation: Shape,
    auto_pad: str,
    activation: str,
) -> Any:
    settings = _settings("Conv3D", stride, dilation, auto_pad, activation)
    return node("CONV_3D", [x, reordered(weights, (1, 2, 3, 4, 0)), layer_bias(bias, x, weights)], result, settings)


def transpose_conv(
    x: Tensor, weights: Tensor, bias: Tensor | None, result: Type, stride: Shape, auto_pad: str, activation: str
) -> Any:
    inputs = [_spread(x, weights, stride, (1, 1), auto_pad), reordered(weights, (3, 1, 2, 0)), x]
    settings = _settings("TransposeConv", stride, (), auto_pad, activation)
    return node("TRANSPOSE_CONV", [*inputs, layer_bias(bias, x, weights)], result, settings)


def conv_3d_transpose(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    result: Type,
    stride: Shape,
    dilation: Shape,
    auto_pad: str,
    activation: str,
) -> Any:
    inputs = [_spread(x, weights, stride, dilation, auto_pad), reordered(weights, (1, 2, 3, 4, 0)), x]
    settings = _settings("Conv3D", stride, dilation, auto_pad, activation)
    return node("CONV_3D_TRANSPOSE", [*inputs, layer_bias(bias, x, weights)], result, settings)


for _op, _function, _rank, _dtypes in (
    ("conv", conv_2d, 4, list(WEIGHTS)),
    ("conv", depthwise_conv_2d, 4, list(WEIGHTS)),
    ("conv", conv_3d, 5, ["float32"]),
    ("conv_transpose", transpose_conv, 4, list(WEIGHTS)),
    ("conv_transpose", conv_3d_transpose, 5, ["float32"]),
):
    for _dtype in _dtypes:
        _only = FUSED | {"rank": [_rank], "auto_pad": list(PADDINGS), "weights_dtype": WEIGHTS[_dtype]}
        kernel(_op, [_dtype], name=_function.__name__, layouts=["NHWC"], only=_only, ulps=STEPS[_dtype])(_function)
