"""The parts of object detectors."""

import math
from typing import Any

import paddle
from paddle.nn import functional
from paddle.vision import ops

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape
from acl_validate.signatures.detection import Numbers
from acl_validate.signatures.rules.windows import PadPairs


@kernel("max_unpool", "unpool")
def max_unpool(x: Tensor, indices: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, output_size: Shape) -> Any:
    if any(before != after for before, after in pads):
        raise Unsupported("unpooling takes one pad for both ends of an axis")
    unpool = getattr(functional, f"max_unpool{x.ndim - 2}d")
    padding = [pad for pad, _ in pads]
    return unpool(x, indices, list(kernel), list(stride), padding, output_size=[*x.shape[:2], *output_size])


@kernel(
    "bounding_box_transform",
    "box_coder",
    only={"corners": ["continuous", "inclusive"], "max_log_scale": [math.inf]},
)
def bounding_box_transform(boxes: Tensor, deltas: Tensor, weights: Numbers, corners: str) -> Any:
    """Paddle multiplies each box's deltas by its "variances", and puts no cap on their growth."""
    variances = paddle.to_tensor([[1 / weight for weight in weights]] * len(boxes), boxes.dtype)
    by_class = deltas.reshape([len(boxes), -1, 4])
    return ops.box_coder(boxes, variances, by_class, "decode_center_size", corners == "continuous", axis=1).flatten(1)


@kernel("prior_box", dtypes=["float32"])  # its float64 kernel has only float32 attributes to work from
def prior_box(
    dtype: str,
    grid: Shape,
    image_size: Shape,
    min_sizes: Numbers,
    max_sizes: Numbers,
    aspect_ratios: Numbers,
    flip: bool,
    clip: bool,
    variances: Numbers,
    steps: Numbers,
    offset: float,
    order: str,
) -> Any:
    features, image = (paddle.empty([1, 1, *size], dtype) for size in (grid, image_size))
    sizes = (list(min_sizes), list(max_sizes) or None, [1.0, *aspect_ratios], list(variances))
    found = ops.prior_box(features, image, *sizes, flip, clip, list(steps[::-1] or (0, 0)), offset, order == "caffe")
    return paddle.stack([part.flatten() for part in found])


@kernel("non_max_suppression", "nms")
def non_max_suppression(boxes: Tensor, scores: Tensor, max_output: int, iou_threshold: float) -> Any:
    kept = ops.nms(boxes, iou_threshold, scores)[:max_output]
    return paddle.concat([kept, paddle.full([max_output - len(kept)], -1, "int64")])
