"""The parts of detectors and segmenters."""

import numpy as np

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.families.windows import pairs
from acl_validate.importers.onnx.nodes import Node, maps


@maps("MaxUnpool")
def _max_unpool(node: Node) -> Layer:
    need(node[0].rank <= 5, "it has more than three spatial axes")
    kernel, shape = node.get("kernel_shape"), node.setting("output_shape", 2)
    stride, pads = node.get("strides", [1] * len(kernel)), pairs(node.get("pads")) or [(0, 0)] * len(kernel)
    least = [(size - 1) * s + k - sum(pair) for size, k, s, pair in zip(node[0].shape[2:], kernel, stride, pads)]
    attrs = {"kernel": kernel, "stride": stride, "pads": pads, "index": "tensor"}
    attrs["output_size"] = shape[2:] if shape else least
    return Layer("max_unpool", {"x": node[0], "indices": node[1]}, attrs)


@maps("NonMaxSuppression")
def _non_max_suppression(node: Node) -> list[Value | None]:
    """One layer for each image and class. The result lists (image, class, box)."""
    boxes, scores = node[0], node[1]
    attrs = {
        "max_output": min(node.number("max_output_boxes_per_class", 2, 0), boxes.shape[1]),
        "iou_threshold": node.number("iou_threshold", 3, 0),
        "score_threshold": node.number("score_threshold", 4),
        "box_format": "center" if node.get("center_point_box") else "any_corners",
    }
    rows = []
    for image, kind in np.ndindex(scores.shape[:2]):
        inputs = {"boxes": boxes.at(image), "scores": scores.at(image).at(kind)}
        kept = node.call(Layer("non_max_suppression", inputs, attrs))[0].data
        if kept is None:
            return [None]
        rows += [(image, kind, box) for box in kept if box >= 0]
    return [Value("int64", (len(rows), 3), np.array(rows, np.int64).reshape(-1, 3))]
