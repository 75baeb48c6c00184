"""Logic on booleans. There is no exclusive or: converters write it as NOT_EQUAL."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, node
from acl_validate.backends.litert.table import BOOL, kernel


@kernel("logical_not", ["bool"])
def logical_not(x: Tensor) -> Any:
    return node("LOGICAL_NOT", [x], BOOL)


def _register(op: str, operator: str) -> None:
    @kernel(op, ["bool"])
    def logical(x: Tensor, y: Tensor) -> Any:
        return node(operator, [x, y], BOOL)


_register("logical_and", "LOGICAL_AND")
_register("logical_or", "LOGICAL_OR")
_register("logical_xor", "NOT_EQUAL")
