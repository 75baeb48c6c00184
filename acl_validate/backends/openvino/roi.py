"""The ROI operators."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import ints
from acl_validate.backends.openvino.table import THROUGHOUT, UNORDERED_NAN, builder
from acl_validate.core.shapes import Shape


@builder("roi_align", only={"mode": ["avg", "max"]})
def roi_align(
    x: Node, rois: Node, output_size: Shape, spatial_scale: float, sampling_ratio: int, aligned: bool, mode: str
) -> Node:
    batch, boxes = ops.variadic_split(rois, ints(1), ints([1, 4])).outputs()
    indices = ops.convert(ops.squeeze(batch, ints([1])), "i32")
    shift = "half_pixel_for_nn" if aligned else "asymmetric"
    return ops.roi_align(x, boxes, indices, *output_size, sampling_ratio, spatial_scale, mode, shift)


@builder("roi_pool", lowers=THROUGHOUT, **UNORDERED_NAN)
def roi_pool(x: Node, rois: Node, output_size: Shape, spatial_scale: float) -> Node:
    return ops.roi_pooling(x, rois, list(output_size), spatial_scale)
