"""Products of 8-bit operands with scales, and products whose rows fall into groups."""

import math
from typing import Any

from acl_validate.core.dtypes import FLOAT8S, FLOATS
from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Choice, Int
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.requirements import require_shapes, require_vectors
from acl_validate.signatures.rules.weights import PRODUCTS_PER_ELEMENT
from acl_validate.signatures.signature import Input, Output, Signature


def _a_scales_shape(a: Shape, a_scaling: str, block_size: int) -> Shape:
    require(len(a) == 2, f"a must be (M, K), not {shape_text(a)}")
    rows, depth = a
    return {"tensor": (1, 1), "row": (rows, 1), "block": (rows, math.ceil(depth / block_size))}[a_scaling]


def _b_scales_shape(b: Shape, b_scaling: str, block_size: int) -> Shape:
    require(len(b) == 2, f"b must be (K, N), not {shape_text(b)}")
    down, across = (math.ceil(length / block_size) for length in b)
    return {"tensor": (1, 1), "column": (1, b[1]), "block": (down, b[1]), "tile": (down, across)}[b_scaling]


def _has_blocks(a_scaling: str, b_scaling: str) -> bool:
    return a_scaling == "block" or b_scaling in ("block", "tile")


def _scaled(a: Shape, b: Shape, a_scaling: str, b_scaling: str, block_size: int, dtype: str, **rest: Any) -> Output:
    a_scales, b_scales = _a_scales_shape(a, a_scaling, block_size), _b_scales_shape(b, b_scaling, block_size)
    require(a[1] == b[0], f"cannot multiply {shape_text(a)} by {shape_text(b)}: {a[1]} is not {b[0]}")
    require_shapes(rest, a_scales=a_scales, b_scales=b_scales)
    require_vectors(b[1], bias=rest["bias"])
    require(block_size == 128 or _has_blocks(a_scaling, b_scaling), "no scales are by block, so leave block_size out")
    require(rest["b_dtype"] != dtype, f"write b_dtype=same for {dtype}")
    require(rest["b_dtype"] == "same" or dtype in FLOAT8S, f"b_dtype={rest['b_dtype']} needs a float8 type as dtype")
    return Output((a[0], b[1]), rest["out_dtype"])


# (a * a_scales) @ (b * b_scales) + bias: torch's _scaled_mm, and the products of W8A8 and FP8 models. A scale serves
# the whole tensor, a row of a, a column of b, `block_size` elements along K, or a square tile of b with that side.
define(
    Signature(
        "scaled_matmul",
        [
            "a",
            Input("b", constant=True),
            Input("a_scales", dtype="float32", follows=_a_scales_shape),
            Input("b_scales", dtype="float32", follows=_b_scales_shape, constant=True),
            Input("bias", optional=True, dtype=lambda out_dtype: out_dtype),
        ],
        {
            "a_scaling": Choice("tensor", values=("tensor", "row", "block")),
            "b_scaling": Choice("tensor", values=("tensor", "column", "block", "tile")),
            "block_size": Int(128, minimum=1, applies=_has_blocks),
            "b_dtype": Choice("same", values=("same", *FLOAT8S), applies=lambda dtype: dtype in FLOAT8S),
            "out_dtype": Choice("float32", values=("float32", "float16", "bfloat16")),
        },
        dtypes=(*FLOAT8S, "int8"),
        output=_scaled,
        work=lambda a, b: math.prod(a) * b[1] // PRODUCTS_PER_ELEMENT,
    )
)


def _grouped(a: Shape, b: Shape, offsets: Shape) -> Shape:
    require(len(a) == 2, f"a must be (rows, K), not {shape_text(a)}")
    require(len(b) == 3 and b[1] == a[1], f"b must be (groups, {a[1]}, N), not {shape_text(b)}")
    require(offsets == b[:1], f"offsets needs {b[0]} values, one for each group, not {shape_text(offsets)}")
    return (a[0], b[2])


# The rows of a from offsets[g - 1] up to offsets[g] are multiplied by b[g]: torch's _grouped_mm, and the experts of a
# layer whose tokens are sorted. A group may be empty, and the last ends at the last row.
define(
    Signature(
        "grouped_matmul",
        ["a", Input("b", constant=True), Input("offsets", dtype="int32", follows=lambda b: b[:1])],
        dtypes=FLOATS,
        output=_grouped,
        work=lambda a, b: math.prod(a) * b[2] // PRODUCTS_PER_ELEMENT,
    )
)
