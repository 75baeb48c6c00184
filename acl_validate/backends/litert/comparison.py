"""Comparisons and selection."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, node
from acl_validate.backends.litert.table import BOOL, QUANTIZED_8, kernel
from acl_validate.signatures.rules.data_movement import MOVABLE


def _register(op: str, *more: str) -> None:
    @kernel(op, ("float32", "float16", "int16", "int32", "int64", *QUANTIZED_8, *more))
    def compare(x: Tensor, y: Tensor) -> Any:
        return node(op.upper(), [x, y], BOOL)


_register("equal", "bool", "qsymm16")
_register("not_equal", "bool", "qsymm16")
_register("less", "bfloat16")
_register("greater", "bfloat16")
_register("less_equal")
_register("greater_equal")


@kernel("select", MOVABLE)
def select(x: Tensor, y: Tensor, condition: Tensor, result: Type) -> Any:
    return node("SELECT_V2", [condition, x, y], result)
