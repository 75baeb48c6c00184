"""Pooling, over windows and over regions of interest."""

from typing import Any

import numpy as np

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import derived
from acl_validate.importers.onnx.families.windows import window
from acl_validate.importers.onnx.nodes import Node, maps


def _pooling(node: Node) -> dict[str, Any]:
    attrs = window(node)
    # Under auto_pad, ONNX gives the same count of windows for both roundings.
    ceil = node.get("ceil_mode") and not attrs["auto_pad"]
    return attrs | {"kernel": node.get("kernel_shape"), "rounding": "ceil" if ceil else "floor"}


def _layer(op: str, node: Node, attrs: dict[str, Any]) -> Layer:
    x = node[0]
    if node.get("channels_last"):
        x, attrs = x.channels_first(), attrs | {"layout": "NHWC"}
    # Before opset 22, ONNX's shape inference keeps a last window that runtimes drop.
    return Layer(op, {"x": x}, attrs)


@maps("MaxPool")
def _max_pool(node: Node) -> Layer:
    column_major = node.get("storage_order")
    if not any(node.outputs[1:]):
        return _layer("max_pool", node, _pooling(node))
    need(not column_major, "its indices count column by column")
    return _layer("max_pool_with_indices", node, _pooling(node) | {"index": "tensor"})


@maps("AveragePool")
def _average_pool(node: Node) -> Layer:
    divisor = "padded" if node.get("count_include_pad") else "valid"
    return _layer("avg_pool", node, _pooling(node) | {"divisor": divisor})


@maps("LpPool", "GlobalLpPool")
def _lp_pool(node: Node) -> Layer:
    need(node.get("p") == 2, "p is not 2")
    whole = {"kernel": node[0].shape[2:], "stride": 1}
    return _layer("l2_pool", node, _pooling(node) if node.op_type == "LpPool" else whole)


@maps("GlobalMaxPool", "GlobalAveragePool")
def _global_pool(node: Node) -> Layer:
    return _layer("global_max_pool" if node.op_type == "GlobalMaxPool" else "global_avg_pool", node, {})


@maps("RoiAlign")
def _roi_align(node: Node) -> Layer:
    boxes = node[1]
    rois = derived((boxes.shape[0], 5), lambda b, i: np.column_stack((i, b)).astype(b.dtype), boxes, node[2])
    attrs = {
        "output_size": (node.get("output_height"), node.get("output_width")),
        "spatial_scale": node.get("spatial_scale"),
        "sampling_ratio": node.get("sampling_ratio"),
        "aligned": node.get("coordinate_transformation_mode") == "half_pixel",
        "mode": "max_corner" if node.get("mode") == "max" else node.get("mode"),
    }
    return Layer("roi_align", {"x": node[0], "rois": rois}, attrs)


@maps("MaxRoiPool")
def _roi_pool(node: Node) -> Layer:
    attrs = {"output_size": node.get("pooled_shape"), "spatial_scale": node.get("spatial_scale")}
    return Layer("roi_pool", {"x": node[0], "rois": node[1]}, attrs)
