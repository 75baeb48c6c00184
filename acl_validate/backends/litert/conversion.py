"""Changing a tensor's element type."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, node, plain
from acl_validate.backends.litert.table import kernel
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.rules.data_movement import MOVABLE

_CODES = ["int8", "uint8", "int16"]
_CASTABLE = [dtype for dtype in MOVABLE if dtype != "uint64"]


def _encoding(codes: str, x: Tensor, scale: Any, zero_point: Any, axis: int | None) -> Type:
    if codes == "int16" and any(zero_point if isinstance(zero_point, tuple) else [zero_point]):
        raise Unsupported("16-bit quantisation is symmetric")
    return Type(DTYPES[codes].storage, scale, zero_point, 0 if axis is None else axis % len(x.shape))


@kernel("quantize", ["float32"], only={"to": _CODES, "ties": ["away"]})
def quantize(x: Tensor, scale: Any, zero_point: Any, to: str, axis: int | None) -> Any:
    return node("QUANTIZE", [x], _encoding(to, x, scale, zero_point, axis))


@kernel("dequantize", _CODES)
def dequantize(x: Tensor, dtype: str, scale: Any, zero_point: Any, axis: int | None) -> Any:
    return node("DEQUANTIZE", [x.retyped(_encoding(dtype, x, scale, zero_point, axis))], plain("float32"))


@kernel("cast", _CASTABLE, only={"to": _CASTABLE})
def cast(x: Tensor, to: str) -> Any:
    return node("CAST", [x], plain(DTYPES[to].storage))
