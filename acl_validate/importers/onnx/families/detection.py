"""The parts of detectors and segmenters."""

from acl_validate.importers.onnx.families.windows import pairs
from acl_validate.importers.onnx.nodes import Layer, Node, maps, need


@maps("MaxUnpool")
def _max_unpool(node: Node) -> Layer:
    need(node[0].rank <= 5, "it has more than three spatial axes")
    kernel, shape = node.get("kernel_shape"), node.setting("output_shape", 2)
    stride, pads = node.get("strides", [1] * len(kernel)), pairs(node.get("pads")) or [(0, 0)] * len(kernel)
    least = [(size - 1) * s + k - sum(pair) for size, k, s, pair in zip(node[0].shape[2:], kernel, stride, pads)]
    attrs = {"kernel": kernel, "stride": stride, "pads": pads, "index": "tensor"}
    attrs["output_size"] = shape[2:] if shape else least
    return Layer("max_unpool", {"x": node[0], "indices": node[1]}, attrs, gives_shape=True)


@maps("NonMaxSuppression")
def _non_max_suppression(node: Node) -> Layer:
    """The node repeats this layer for each image and class."""
    boxes = node[0].first()
    attrs = {
        "max_output": min(node.number("max_output_boxes_per_class", 2, 0), boxes.shape[0]),
        "iou_threshold": node.number("iou_threshold", 3, 0),
        "score_threshold": node.number("score_threshold", 4),
        "box_format": "center" if node.get("center_point_box") else "any_corners",
    }
    return Layer("non_max_suppression", {"boxes": boxes, "scores": node[1].first().first()}, attrs)
