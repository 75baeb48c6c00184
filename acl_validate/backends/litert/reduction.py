"""Reductions, and the position of the extreme value."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, constant, node, options, plain, type_code
from acl_validate.backends.litert.table import QUANTIZED, QUANTIZED_8, UNORDERED_NAN, kernel, same_encoding
from acl_validate.core.shapes import Shape

_WIDE = ("float32", "int32", "int64")
_NARROW = ("int8", "int16", "uint8")


def _reduction(op: str, operator: str, dtypes: tuple[str, ...], *, selects: bool = False) -> None:
    @kernel(op, dtypes, **({"requantize": "float", **UNORDERED_NAN} if selects else {}))
    def reduce(x: Tensor, result: Type, axes: Shape, keepdims: bool) -> Any:
        result = same_encoding(result, x) if selects else result
        return node(operator, [x, constant(axes)], result, options("Reducer", keepDims=keepdims))


_reduction("reduce_sum", "SUM", _WIDE + QUANTIZED)
_reduction("reduce_mean", "MEAN", _WIDE + QUANTIZED)
_reduction("reduce_prod", "REDUCE_PROD", _WIDE)
_reduction("reduce_max", "REDUCE_MAX", _WIDE + _NARROW + QUANTIZED, selects=True)
_reduction("reduce_min", "REDUCE_MIN", _WIDE + _NARROW + QUANTIZED, selects=True)


def _position(op: str, operator: str, table: str) -> None:
    @kernel(op, ("float32", "int32", "int8", "uint8", *QUANTIZED_8), **UNORDERED_NAN)
    def position(x: Tensor, axis: int, index_dtype: str) -> Any:
        settings = options(table, outputType=type_code(index_dtype))
        return node(operator, [x, constant([axis])], plain(index_dtype), settings)


_position("argmax", "ARG_MAX", "ArgMax")
_position("argmin", "ARG_MIN", "ArgMin")
