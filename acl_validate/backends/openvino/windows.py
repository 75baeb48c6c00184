"""Pooling, convolution, resizing and the ROI operators."""

from typing import Any

import openvino.opset15 as ops

from acl_validate.backends.openvino.adapter import ends, graph, ints, real, shape_of
from acl_validate.core.errors import Unsupported

_ROUNDING = {"floor": "floor", "ceil": "ceil_torch", "ceil_keep": "ceil"}


@graph("max_pool")
def max_pool(x: Any, kernel: Any, stride: Any, pads: Any, dilation: Any, rounding: str) -> Any:
    return ops.max_pool(x, list(stride), list(dilation), *ends(pads), list(kernel), _ROUNDING[rounding]).outputs()[:1]


@graph("max_pool_with_indices")
def max_pool_with_indices(x: Any, kernel: Any, stride: Any, pads: Any, dilation: Any, rounding: str, index: str) -> Any:
    axis = 2 if index == "plane" else 0
    return ops.max_pool(x, list(stride), list(dilation), *ends(pads), list(kernel), _ROUNDING[rounding], axis=axis)


@graph("avg_pool", only={"divisor": ["valid", "padded"]})
def avg_pool(x: Any, kernel: Any, stride: Any, pads: Any, rounding: str, divisor: str) -> Any:
    if divisor == "valid" and any(max(pair) >= size for pair, size in zip(pads, kernel)):
        raise Unsupported("AvgPool refuses to exclude a pad as long as the window")
    return ops.avg_pool(x, list(stride), *ends(pads), list(kernel), divisor == "valid", _ROUNDING[rounding])


graph("adaptive_avg_pool")(lambda x, output_size: ops.adaptive_avg_pool(x, ints(output_size)))
# With int64 indices, the default, the model does not compile unless they are an output.
graph("adaptive_max_pool")(lambda x, output_size: ops.adaptive_max_pool(x, ints(output_size), "i32").outputs()[:1])


def _grouped(weights: Any, groups: int) -> Any:
    first, *rest = shape_of(weights)
    return ops.reshape(weights, ints([groups, first // groups, *rest]), False)


@graph("conv")
def conv(x: Any, weights: Any, stride: Any, pads: Any, dilation: Any, groups: int) -> Any:
    if groups == 1:
        return ops.convolution(x, weights, list(stride), *ends(pads), list(dilation))
    return ops.group_convolution(x, _grouped(weights, groups), list(stride), *ends(pads), list(dilation))


@graph("conv_transpose")
def conv_transpose(
    x: Any, weights: Any, stride: Any, pads: Any, dilation: Any, groups: int, output_padding: Any
) -> Any:
    build = ops.convolution_backprop_data if groups == 1 else ops.group_convolution_backprop_data
    weights = weights if groups == 1 else _grouped(weights, groups)
    return build(x, weights, list(stride), None, *ends(pads), list(dilation), output_padding=list(output_padding))


@graph(
    "resize",
    only={
        "mode": ["nearest", "linear"],
        "coordinates": ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"],
    },
)
def resize(x: Any, output_size: Any, mode: str, coordinates: str, nearest: str) -> Any:
    return ops.interpolate(
        x,
        ints(output_size),
        "nearest" if mode == "nearest" else "linear_onnx",
        "sizes",
        coordinate_transformation_mode=coordinates,
        nearest_mode=nearest,
        axes=ints(range(2, len(shape_of(x)))),
    )


@graph("roi_align", only={"mode": ["avg", "max"]})
def roi_align(
    x: Any, rois: Any, output_size: Any, spatial_scale: float, sampling_ratio: int, aligned: bool, mode: str
) -> Any:
    batch, boxes = ops.variadic_split(rois, ints(1), ints([1, 4])).outputs()
    indices = ops.convert(ops.squeeze(batch, ints([1])), "i32")
    shift = "half_pixel_for_nn" if aligned else "asymmetric"
    return ops.roi_align(x, boxes, indices, *output_size, sampling_ratio, spatial_scale, mode, shift)


graph("roi_pool")(
    lambda x, rois, output_size, spatial_scale: ops.roi_pooling(x, rois, list(output_size), spatial_scale)
)


@graph("im2col", only={"rank": [4], "order": ["tap"]})
def im2col(x: Any, kernel: Any, stride: Any, dilation: Any) -> Any:
    patches = ops.extract_image_patches(x, list(kernel), list(stride), list(dilation), "valid")
    return ops.reshape(patches, ints([0, 0, -1]), True)


@graph("col2im")
def col2im(x: Any, output_size: Any, kernel: Any, stride: Any, pads: Any, dilation: Any) -> Any:
    return ops.col2im(x, ints(output_size), ints(kernel), list(stride), list(dilation), *ends(pads))


@graph("local_response_norm", only={"rank": [4], "size": [1, 3, 5, 7]})
def local_response_norm(x: Any, size: int, alpha: float, beta: float, bias: float) -> Any:
    return ops.lrn(x, ints([1]), alpha, beta, bias, size)


@graph("batch_norm")
def batch_norm(x: Any, mean: Any, variance: Any, scale: Any, bias: Any, epsilon: float) -> Any:
    """The operator has no optional inputs, so an absent one is the constant that changes nothing."""
    channels = shape_of(mean)[0]
    scale, bias = scale or real([1] * channels), bias or real([0] * channels)
    return ops.batch_norm_inference(x, scale, bias, mean, variance, epsilon)
