"""Constants, shapes and attributes in the forms that OpenVINO's operators take."""

from typing import Any

import numpy as np
import openvino.opset15 as ops
from openvino import Node, Output

from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


def ints(values: Any) -> Node:
    return ops.constant(np.array(values, np.int64))


def real(values: Any) -> Node:
    return ops.constant(np.array(values, np.float32))


def outputs_of(found: Node | Output | list[Output]) -> list[Output]:
    if isinstance(found, Node):
        return list(found.outputs())
    return found if isinstance(found, list) else [found]


def shape_of(node: Node | Output) -> Shape:
    return tuple(outputs_of(node)[0].get_shape())


def rank_of(node: Node | Output) -> int:
    return len(outputs_of(node)[0].get_partial_shape())


def spatial_axes(node: Node) -> Node:
    return ints(range(2, rank_of(node)))


def per_channel(vector: Node | None, like: Node) -> Node | None:
    """The vector, shaped to broadcast along axis 1."""
    return None if vector is None else ops.reshape(vector, ints([1, -1] + [1] * (rank_of(like) - 2)), False)


def ends(pads: PadPairs) -> tuple[list[int], list[int]]:
    return [before for before, _ in pads], [after for _, after in pads]
