"""Functions of two tensors that have no fused activation."""

from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.backends.litert.nodes import Tensor, Type, node
from acl_validate.backends.litert.table import QUANTIZED, kernel
from acl_validate.core.errors import Unsupported


@kernel("prelu", ("float32", *QUANTIZED))
def prelu(x: Tensor, slope: Tensor, result: Type) -> Any:
    return node("PRELU", [x, _in_int8(slope) if x.type.storage == np.int16 else slope], result)


def _in_int8(slope: Tensor) -> Tensor:
    """The int16 kernel reads its slope as int8, whatever type the model gives it."""
    codes = slope.values.astype(np.int8)
    if not np.array_equal(codes, slope.values):
        raise Unsupported("with int16 input, the slope's codes must fit in int8")
    return slope.holding(codes, replace(slope.type, storage=codes.dtype))


@kernel("pow", ["float32"])
def power(x: Tensor, y: Tensor, result: Type) -> Any:
    return node("POW", [x, y], result)


@kernel("squared_difference", ("float32", "int32", "qasymm8_signed"))
def squared_difference(x: Tensor, y: Tensor, result: Type) -> Any:
    return node("SQUARED_DIFFERENCE", [x, y], result)
