"""Functions of two tensors that have no fused activation."""

from typing import Any

from acl_validate.backends.litert.adapter import QUANTIZED, kernel
from acl_validate.backends.litert.model import Tensor, Type, run


@kernel("prelu", ("float32", *QUANTIZED))
def prelu(x: Tensor, slope: Tensor, result: Type) -> Any:
    return run("PRELU", [x, slope], result)


@kernel("pow", ["float32"])
def power(x: Tensor, y: Tensor, result: Type) -> Any:
    return run("POW", [x, y], result)


@kernel("squared_difference", ("float32", "int32", "qasymm8_signed"))
def squared_difference(x: Tensor, y: Tensor, result: Type) -> Any:
    return run("SQUARED_DIFFERENCE", [x, y], result)
