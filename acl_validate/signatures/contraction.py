"""Sums of products over named axes, and products of batches of matrices with a factor."""

import math
import re
from dataclasses import dataclass
from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Attribute, Flag, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.broadcasting import broadcast_shapes
from acl_validate.signatures.rules.requirements import require_finite
from acl_validate.signatures.rules.weights import PRODUCTS_PER_ELEMENT
from acl_validate.signatures.signature import Input, Signature

_TERM = r"[a-zA-Z]*(?:\.\.\.[a-zA-Z]*)?"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->?({_TERM}))?")


@dataclass(frozen=True, eq=False)
class Equation(Attribute):
    """As for `numpy.einsum`. A kernel gets it without spaces and with its result spelt out. An id has - for ->."""

    def parse(self, value: Any, axes: int) -> str:
        match = _EQUATION.fullmatch("".join(value.split())) if isinstance(value, str) else None
        require(match, f"{value!r:.80} is not an equation such as bij,bjk->bik")
        assert match is not None
        operands, result = match.groups()
        if result is None:
            once = sorted(letter for letter in operands if letter.isalpha() and operands.count(letter) == 1)
            result = "..." * ("..." in operands) + "".join(once)
        return f"{operands}->{result}"

    def text(self, value: Any) -> str:
        return str(value).replace("->", "-")


def terms_of(equation: str) -> tuple[list[str], str]:
    """Those of the operands, and that of the result."""
    operands, _, result = equation.partition("->")
    return operands.split(","), result


def lengths_of(equation: str, a: Shape, b: Shape | None) -> dict[str, Shape]:
    """The axes that each letter stands for, which are one, and under "." those of the ellipsis."""
    (terms, _), shapes = terms_of(equation), [a] if b is None else [a, b]
    require(len(terms) == len(shapes), f"the equation is for {len(terms)} operands, not {len(shapes)}")
    lengths: dict[str, Shape] = {".": ()}
    for term, shape in zip(terms, shapes):
        before, dots, after = term.partition("...")
        spare = len(shape) - len(before + after)
        require(spare >= 0 if dots else spare == 0, f"{term!r} does not name the axes of {shape_text(shape)}")
        end = len(before) + spare
        lengths["."] = broadcast_shapes(lengths["."], shape[len(before) : end])
        for letter, length in zip(before + after, shape[: len(before)] + shape[end:]):
            require(lengths.setdefault(letter, (length,)) == (length,), f"the axes named {letter} differ in length")
    return lengths


def _contracted(a: Shape, b: Shape | None, equation: str) -> Shape:
    lengths, result = lengths_of(equation, a, b), terms_of(equation)[1].replace("...", ".")
    require(len(set(result)) == len(result), "the result names an axis twice")
    require(set(result) <= lengths.keys(), "the result names an axis that no operand has")
    require("." in result or not lengths["."], "the result needs the operands' ellipsis")
    return tuple(length for name in result for length in lengths[name])


def _contraction_work(a: Shape, b: Shape | None, equation: str) -> int:
    return math.prod(map(math.prod, lengths_of(equation, a, b).values())) // PRODUCTS_PER_ELEMENT


define(
    Signature(
        "einsum", ["a", Input("b", optional=True)], {"equation": Equation()}, output=_contracted, work=_contraction_work
    )
)


def _product(a: Shape, b: Shape, alpha: float, transpose_a: bool, transpose_b: bool) -> Shape:
    require(min(len(a), len(b)) >= 2, "a and b need at least two axes")
    require_finite(alpha=alpha)
    rows, depth = a[:-3:-1] if transpose_a else a[-2:]
    other_depth, columns = b[:-3:-1] if transpose_b else b[-2:]
    require(depth == other_depth, f"cannot multiply {shape_text(a)} by {shape_text(b)}: {depth} is not {other_depth}")
    return (*broadcast_shapes(a[:-2], b[:-2]), rows, columns)


def _product_work(a: Shape, b: Shape, alpha: float, transpose_a: bool, transpose_b: bool) -> int:
    depth = a[-2 if transpose_a else -1]
    return math.prod(_product(a, b, alpha, transpose_a, transpose_b)) * depth // PRODUCTS_PER_ELEMENT


# ONNX Runtime's FusedMatMul, and the strided batches of BLAS libraries.
define(
    Signature(
        "batched_gemm",
        ["a", "b"],
        {"alpha": Real(1.0), "transpose_a": Flag(False), "transpose_b": Flag(False)},
        output=_product,
        work=_product_work,
        broadcasts=lambda a, b: a[:-2] != b[:-2],
    )
)
