"""Logic on each bit."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, node
from acl_validate.backends.litert.table import kernel
from acl_validate.core.dtypes import INTEGERS


@kernel("bitwise_xor", ("int8", "int16", "int32", "uint8", "uint16", "uint32"))
def bitwise_xor(x: Tensor, y: Tensor, result: Type) -> Any:
    return node("BITWISE_XOR", [x, y], result)


@kernel("bitwise_and", INTEGERS, only={"broadcast": [False]})
def bitwise_and(x: Tensor, y: Tensor, result: Type) -> Any:
    return node("STABLEHLO_AND", [x, y], result)
