"""Moving blocks between the axes of an image, im2col and col2im."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import ends, ints
from acl_validate.backends.openvino.table import builder
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

_ORDERS = {"dcr": "blocks_first", "crd": "depth_first"}

builder("depth_to_space")(lambda x, block, order: ops.depth_to_space(x, _ORDERS[order], block))
builder("space_to_depth")(lambda x, block, order: ops.space_to_depth(x, _ORDERS[order], block))
builder("channel_shuffle")(lambda x, groups: ops.shuffle_channels(x, 1, groups))
builder("reorg", only={"order": ["darknet"]})(lambda x, stride: ops.reorg_yolo(x, [stride]))


def _on_all_axes(block: Shape, pads: PadPairs) -> tuple[Node, Node, Node]:
    before, after = ends(pads)
    return ints([1, 1, *block]), ints([0, 0, *before]), ints([0, 0, *after])


builder("space_to_batch")(lambda x, block, pads: ops.space_to_batch(x, *_on_all_axes(block, pads)))
builder("batch_to_space")(lambda x, block, crops: ops.batch_to_space(x, *_on_all_axes(block, crops)))


@builder("im2col", only={"rank": [4], "order": ["tap"]})
def im2col(x: Node, kernel: Shape, stride: Shape, dilation: Shape) -> Node:
    patches = ops.extract_image_patches(x, list(kernel), list(stride), list(dilation), "valid")
    return ops.reshape(patches, ints([0, 0, -1]), True)


@builder("col2im")
def col2im(x: Node, output_size: Shape, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> Node:
    return ops.col2im(x, ints(output_size), ints(kernel), list(stride), list(dilation), *ends(pads))
