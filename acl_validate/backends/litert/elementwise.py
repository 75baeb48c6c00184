"""Arithmetic on two operands."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, node, options
from acl_validate.backends.litert.table import ACTIVATIONS, FUSED, QUANTIZED, UNORDERED_NAN, kernel, same_encoding


def _fused(op: str, dtypes: tuple[str, ...], **fields: Any) -> None:
    @kernel(op, (*dtypes, *QUANTIZED), only=FUSED)
    def arithmetic(x: Tensor, y: Tensor, result: Type, activation: str) -> Any:
        settings = options(op.title(), fusedActivationFunction=ACTIVATIONS[activation], **fields)
        return node(op.upper(), [x, y], result, settings)


# potScaleInt16 would choose the old 16-bit kernel, which takes only powers of two as scales.
_fused("add", ("float32", "float16", "int16", "int32", "int64"), potScaleInt16=False)
_fused("sub", ("float32", "int32", "int64"), potScaleInt16=False)
_fused("mul", ("float32", "float16", "int16", "int32", "int64", "uint32"))
_fused("div", ("float32", "int32"))


@kernel("div", ("int8", "int16", "int32"), name="floor_div", only={"division": ["floor"]})
def floor_div(x: Tensor, y: Tensor, result: Type) -> Any:
    return node("FLOOR_DIV", [x, y], result)


def _selecting(op: str) -> None:
    dtypes = ("float32", "float16", "bfloat16", "int8", "int16", "int32", "int64", "uint8", *QUANTIZED)

    @kernel(op, dtypes, requantize="float", **UNORDERED_NAN)
    def select(x: Tensor, y: Tensor, result: Type) -> Any:
        return node(op.upper(), [x, y], same_encoding(result, x, y))


_selecting("maximum")
_selecting("minimum")
