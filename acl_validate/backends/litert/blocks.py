"""Moving blocks of an image between its axes."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, constant, node, options
from acl_validate.backends.litert.table import kernel
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.data_movement import MOVABLE
from acl_validate.signatures.rules.windows import PadPairs

_DEPTH = ("float32", "int8", "int32", "int64", "uint8")


@kernel("depth_to_space", _DEPTH, layouts=["NHWC"])
def depth_to_space(x: Tensor, result: Type, block: int) -> Any:
    return node("DEPTH_TO_SPACE", [x], result, options("DepthToSpace", blockSize=block))


@kernel("space_to_depth", _DEPTH, layouts=["NHWC"])
def space_to_depth(x: Tensor, result: Type, block: int) -> Any:
    return node("SPACE_TO_DEPTH", [x], result, options("SpaceToDepth", blockSize=block))


@kernel("space_to_batch", MOVABLE, layouts=["NHWC"], only={"rank": [3, 4]})
def space_to_batch(x: Tensor, result: Type, block: Shape, pads: PadPairs) -> Any:
    return node("SPACE_TO_BATCH_ND", [x, constant(block), constant(pads)], result)


@kernel("batch_to_space", MOVABLE, layouts=["NHWC"], only={"rank": [3, 4]})
def batch_to_space(x: Tensor, result: Type, block: Shape, crops: PadPairs) -> Any:
    return node("BATCH_TO_SPACE_ND", [x, constant(block), constant(crops)], result)
