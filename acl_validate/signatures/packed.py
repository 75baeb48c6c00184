"""Operators on weights that are packed in blocks of a few bits each.

An id gives the logical shape of `weights`, (N, K). The kernel gets uint8 of (N, bytes in a row). A format that does not
carry its scales inside the blocks brings `scales`, and perhaps `zero_points`, both (N, blocks in a row).
"""

import math
from typing import Any

from acl_validate.core.errors import InvalidCase, require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Choice, Flag, Int
from acl_validate.signatures.formats import FORMATS
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.requirements import require_shapes, require_vectors
from acl_validate.signatures.rules.weights import PRODUCTS_PER_ELEMENT
from acl_validate.signatures.signature import Input, Output, Packing, Signature

_DTYPES = ("float32", "float16", "bfloat16")


def _is_grouped(format: str) -> bool:
    return FORMATS[format].is_grouped


def _blocks_shape(weights: Shape, format: str, block_size: int) -> Shape:
    require(weights and block_size >= 0, "needs at least one axis, and a block_size that is not negative")
    length = FORMATS[format].block_length(block_size, weights[-1])
    return (*weights[:-1], -(-weights[-1] // length))


def _bytes_shape(weights: Shape, /, format: str, block_size: int, padded: bool = False) -> Shape:
    record = FORMATS[format]
    *rows, blocks = _blocks_shape(weights, format, block_size)
    length, per_unit = record.block_length(block_size, weights[-1]), record.codes.items
    if weights[-1] % length and not padded:
        raise InvalidCase(f"a row of {weights[-1]} weights is not whole blocks of {length}, as {format} needs")
    require(length % per_unit == 0, f"a block of {length} weights of {format} is not whole bytes")
    return (*rows, blocks * length // per_unit * record.size)


def _logical_shape(packed: Shape, /, format: str, a: Shape = (), padded: bool = False) -> Shape:
    record = FORMATS[format]
    if not packed or packed[-1] % record.size:
        raise InvalidCase(f"a row of {format} is blocks of {record.size} bytes, but the array is {shape_text(packed)}")
    return (*packed[:-1], a[-1] if padded and a else packed[-1] // record.size * record.codes.items)


def _scales_dtype(format: str, scales_dtype: str, dtype: str) -> str:
    if not _is_grouped(format):
        return "uint8"
    return dtype if scales_dtype == "same" else scales_dtype


def _zero_points_dtype(format: str, scales_dtype: str, dtype: str, float_zero_points: bool = False) -> str:
    return _scales_dtype(format, scales_dtype, dtype) if float_zero_points else FORMATS[format].zero_points or "uint8"


_WEIGHTS = Input("weights", dtype="uint8", packing=Packing(_bytes_shape, _logical_shape))
_SCALES = Input("scales", optional=True, dtype=_scales_dtype, follows=_blocks_shape)
_ZERO_POINTS = Input("zero_points", optional=True, dtype=_zero_points_dtype, follows=_blocks_shape)

_FORMAT: dict[str, Attribute] = {
    "format": Choice(values=tuple(FORMATS)),
    # For the formats whose scales are floats: the weights that share one, or 0 for a whole row.
    "block_size": Int(32, minimum=0, applies=_is_grouped),
    "scales_dtype": Choice("same", values=("same", *_DTYPES), applies=_is_grouped),
}
_READING = {
    **_FORMAT,
    "float_zero_points": Flag(False, applies=lambda zero_points: zero_points is not None),  # of the scales' type
}


def _check_format(format: str, block_size: int, scales_dtype: str) -> None:
    if not _is_grouped(format):
        require(block_size == 32, f"{format} has blocks of its own length, so leave block_size out")
        require(scales_dtype == "same", f"{format} has scales of its own type, so leave scales_dtype out")


def _check_weights(weights: Shape, axes: str, given: dict[str, Any]) -> None:
    format, block_size = given["format"], given["block_size"]
    require(len(weights) == len(axes), f"weights must be ({', '.join(axes)}), not {shape_text(weights)}")
    _check_format(format, block_size, given["scales_dtype"])
    blocks = _blocks_shape(weights, format, block_size)
    if FORMATS[format].has_own_scales:
        require(given["scales"] is None, f"{format} has its scales inside the blocks, so leave scales out")
    else:
        require(given["scales"] is not None, f"{format} needs scales of {shape_text(blocks)}; scales=auto gives that")
    if given["zero_points"] is None:
        require(not given["float_zero_points"], "float_zero_points needs zero_points")
    else:
        require(FORMATS[format].zero_points, f"{format} has no zero points")
    require_shapes(given, scales=blocks, zero_points=blocks)


def _check_depth(a: Shape, weights: Shape) -> None:
    require(a[-1:] == weights[-1:], f"a is {shape_text(a)}, so its last axis is not the {weights[-1]} of the weights")


def _product(a: Shape, weights: Shape, bias: Shape | None, padded: bool, **rest: Any) -> Shape:
    _check_weights(weights, "NK", rest)
    _check_depth(a, weights)
    require_vectors(weights[0], bias=bias)
    require(not padded or _is_grouped(rest["format"]), f"{rest['format']} has only whole blocks, so leave padded out")
    return (*a[:-1], weights[0])


# a @ W.T + bias, for a of (..., K). With `padded`, a row may end inside its last block, whose other codes mean nothing.
define(
    Signature(
        "block_matmul",
        ["a", _WEIGHTS, _SCALES, _ZERO_POINTS, Input("bias", optional=True)],
        {**_READING, "padded": Flag(False, applies=_is_grouped)},
        dtypes=_DTYPES,
        output=_product,
        work=lambda a, weights: math.prod(weights) + math.prod(a) * weights[0] // PRODUCTS_PER_ELEMENT,
    )
)


def _indexed_product(a: Shape, weights: Shape, indices: Shape, **rest: Any) -> Shape:
    _check_weights(weights, "ENK", rest)
    _check_depth(a, weights)
    require(len(a) == 2, f"a must be (tokens, K), not {shape_text(a)}")
    require(len(indices) == 2 and indices[0] == a[0], f"indices must be ({a[0]}, chosen), not {shape_text(indices)}")
    require(indices[1] <= weights[0], f"a token cannot choose {indices[1]} of {weights[0]} matrices")
    return (*indices, weights[1])


# Each token times the distinct matrices that `indices` chooses for it, as in a mixture of experts: ggml's mul_mat_id.
define(
    Signature(
        "block_indexed_matmul",
        ["a", _WEIGHTS, Input("indices", dtype="int32"), _SCALES, _ZERO_POINTS],
        _READING,
        dtypes=_DTYPES,
        output=_indexed_product,
        work=lambda weights, indices: (
            math.prod(weights) + math.prod(indices) * math.prod(weights[1:]) // PRODUCTS_PER_ELEMENT
        ),
    )
)


def _dequantized(weights: Shape, **rest: Any) -> Shape:
    _check_weights(weights, "NK", rest)
    return weights


# W, in the case's dtype.
define(Signature("block_dequantize", [_WEIGHTS, _SCALES, _ZERO_POINTS], _READING, dtypes=_DTYPES, output=_dequantized))


def _gathered(weights: Shape, indices: Shape, **rest: Any) -> Shape:
    _check_weights(weights, "NK", rest)
    return (*indices, weights[1])


# W[indices], in the case's dtype: the look-up in a packed table of embeddings. An index outside [0, N) must be refused.
define(
    Signature(
        "block_gather",
        [_WEIGHTS, "indices", _SCALES, _ZERO_POINTS],
        {**_READING, "indices_dtype": Choice("int64", values=("int64", "int32"))},
        dtypes=_DTYPES,
        output=_gathered,
    )
)


def _quantized(x: Shape, format: str, block_size: int, scales_dtype: str, asymmetric: bool, dtype: str) -> list[Output]:
    record = FORMATS[format]
    require(len(x) == 2, f"x must be (N, K), not {shape_text(x)}")
    _check_format(format, block_size, scales_dtype)
    require(not asymmetric or record.zero_points, f"{format} has no zero points, so leave asymmetric out")
    outputs = [Output(_bytes_shape(x, format, block_size), "uint8")]
    blocks = _blocks_shape(x, format, block_size)
    if not record.has_own_scales:
        outputs.append(Output(blocks, _scales_dtype(format, scales_dtype, dtype)))
    if asymmetric:
        outputs.append(Output(blocks, record.zero_points))
    return outputs


# Packs x. The outputs are the inputs of `block_dequantize`: weights, then scales if they come apart, then zero points.
define(
    Signature(
        "block_quantize",
        ["x"],
        {**_FORMAT, "asymmetric": Flag(False, applies=lambda format: FORMATS[format].zero_points is not None)},
        dtypes=_DTYPES,
        output=_quantized,
    )
)
