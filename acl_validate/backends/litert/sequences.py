"""Tensors made from attributes alone."""

from typing import Any

from acl_validate.backends.litert.nodes import Type, constant, node
from acl_validate.backends.litert.table import kernel
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.data_movement import MOVABLE


@kernel("range", ("float32", "int32", "int64"))
def steps(result: Type, start: float, stop: float, step: float) -> Any:
    return node("RANGE", [constant(value, result.storage) for value in (start, stop, step)], result)


@kernel("fill", MOVABLE)
def fill(result: Type, shape: Shape, value: float) -> Any:
    return node("FILL", [constant(shape), constant(value, result.storage)], result)
