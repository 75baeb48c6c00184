"""Max unpooling and non-maximum suppression."""

import numpy as np

from acl_validate.backends.onnx.arguments import flat_pads
from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


@STANDARD.builder("max_unpool", dtypes=FLOATS, node="MaxUnpool", only={"index": ["tensor"]})
def max_unpool(
    graph: Graph, x: Value, indices: Value, kernel: Shape, stride: Shape, pads: PadPairs, output_size: Shape
) -> Value:
    shape = (*x.shape[:2], *output_size)
    y = graph.node("MaxUnpool", x, indices, int64s(shape), kernel_shape=kernel, strides=stride, pads=flat_pads(pads))
    return y.known_as(shape, x.dtype)


@STANDARD.builder("non_max_suppression", dtypes=["float32"], since=10)
def non_max_suppression(
    graph: Graph,
    boxes: Value,
    scores: Value,
    max_output: int,
    iou_threshold: float,
    score_threshold: float,
    box_format: str,
) -> Value:
    """The node gives a row of (image, class, box) for each box kept. We want the boxes, filled up with -1."""
    batched = graph.reshape(boxes, (1, *boxes.shape)), graph.reshape(scores, (1, 1, *scores.shape))
    limits = int64s([max_output]), np.array([iou_threshold], np.float32), np.array([score_threshold], np.float32)
    rows = graph.node("NonMaxSuppression", *batched, *limits, center_point_box=int(box_format == "center"))
    kept = graph.node("Gather", rows, int64s(2), axis=1)
    filled = graph.node("Concat", kept, np.full(max_output, -1, np.int64), axis=0)
    return graph.node("Slice", filled, starts=[0], ends=[max_output]).known_as((max_output,), np.int64)
