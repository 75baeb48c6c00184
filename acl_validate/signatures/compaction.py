"""Operators whose results have a length that depends on the data.

Each output has the greatest length that it can need, so a kernel may write into `out`. What is not needed is filled:
with -1 where the output holds indices, and with 0 otherwise.
"""

import math

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Choice, Flag, Int
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.data_movement import MOVABLE
from acl_validate.signatures.rules.requirements import from_front
from acl_validate.signatures.signature import Input, Output, Signature


def _positions(x: Shape) -> Output:
    require(x, "x needs at least one axis")
    return Output((math.prod(x), len(x)), "int64")


def _compressed(x: Shape, condition: Shape, axis: int) -> list[Output]:
    from_front([axis], len(x))
    require(condition == (x[axis],), f"condition needs {x[axis]} values, not {shape_text(condition)}")
    return [Output(x), Output((), "int64")]


def _distinct(x: Shape, return_first: bool) -> list[Output]:
    flat = (math.prod(x),)
    indices = [Output(x, "int64"), Output(flat, "int64")]
    return [Output(flat), *indices, Output(flat, "int64")] if return_first else [Output(flat), *indices]


define(Signature("nonzero", ["x"], dtypes=MOVABLE, output=_positions))
define(
    Signature("compress", ["x", Input("condition", dtype="bool")], {"axis": Int(0)}, dtypes=MOVABLE, output=_compressed)
)
define(
    Signature(
        "unique",
        ["x"],
        {
            "order": Choice("sorted", values=("sorted", "first_seen")),
            "return_first": Flag(False),  # a fourth output: where each value first occurs
        },
        dtypes=[dtype for dtype in MOVABLE if dtype != "bool"],
        output=_distinct,
    )
)
