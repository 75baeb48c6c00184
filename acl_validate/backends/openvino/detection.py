"""Prior boxes and non-maximum suppression."""

from typing import Any

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import ints, real
from acl_validate.backends.openvino.table import builder
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape


@builder("prior_box")
def prior_box(
    grid: Shape,
    image_size: Shape,
    min_sizes: tuple[float, ...],
    max_sizes: tuple[float, ...],
    aspect_ratios: tuple[float, ...],
    flip: bool,
    clip: bool,
    variances: tuple[float, ...],
    steps: tuple[float, ...],
    offset: float,
    order: str,
) -> Node:
    if len(set(steps or ())) > 1:
        raise Unsupported("PriorBox has one step for both axes")
    if not steps and offset != 0.5:
        raise Unsupported("PriorBox is defined to use its offset only with a step")
    lists = {"min_size": min_sizes, "max_size": max_sizes, "aspect_ratio": aspect_ratios, "variance": variances}
    attributes: dict[str, Any] = {name: list(map(float, values)) for name, values in lists.items() if values}
    attributes |= {"flip": flip, "clip": clip, "step": float(steps[0] if steps else 0), "offset": float(offset)}
    return ops.prior_box(ints(grid), ints(image_size), attributes | {"min_max_aspect_ratios_order": order == "caffe"})


@builder("non_max_suppression")
def non_max_suppression(
    boxes: Node, scores: Node, max_output: int, iou_threshold: float, score_threshold: float, box_format: str
) -> Node:
    found = ops.non_max_suppression(
        ops.unsqueeze(boxes, ints([0])),
        ops.unsqueeze(scores, ints([0, 1])),
        ints(max_output),
        real(iou_threshold),
        real(score_threshold),
        box_encoding="center" if box_format == "center" else "corner",
        sort_result_descending=False,
    )
    padded = ops.concat([ops.gather(found.output(0), ints(2), ints(1)), ints([-1] * max_output)], 0)
    return ops.slice(padded, ints([0]), ints([max_output]), ints([1]))
