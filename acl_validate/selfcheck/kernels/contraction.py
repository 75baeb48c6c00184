"""Contractions as libraries do them: diagonals, early sums and moves, and then one batch of matrix products."""

import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import products

backend = Seeded()

_SPARE = "0123456789"  # names for the axes of an ellipsis


def _named(term: str, rank: int) -> str:
    return term.replace("...", _SPARE[len(_SPARE) - rank + len(term) - 3 :]) if "..." in term else term


def _reduced(x: Array, names: str, needed: str, variant: str) -> tuple[Array, str]:
    """With its diagonals taken, and summed over the axes that nothing else needs."""
    for name in [name for name in dict.fromkeys(names) if names.count(name) > 1]:
        first, second = names.index(name), names.rindex(name)
        x = np.diagonal(np.flip(x, first) if variant == "other_diagonal" else x, 0, first, second)
        names = names.replace(name, "") + name
    gone = tuple(axis for axis, name in enumerate(names) if name not in needed)
    return np.asarray(x.sum(gone)), "".join(name for name in names if name in needed)


def _moved(x: Array, names: str, wanted: str) -> Array:
    return x.transpose([names.index(name) for name in wanted])


def _product(a: Array, first: str, b: Array, second: str, result: str, variant: str) -> tuple[Array, str]:
    batch = "".join(name for name in first if name in second and name in result)
    summed = "".join(name for name in first if name not in result)
    rows, columns = ("".join(n for n in names if n not in other) for names, other in ((first, second), (second, first)))
    own_order = "".join(name for name in second if name in summed) if variant == "sums_in_own_order" else summed
    left, right = _moved(a, first, batch + rows + summed), _moved(b, second, batch + own_order + columns)
    heights, widths = left.shape[len(batch) : len(batch + rows)], right.shape[len(batch + summed) :]
    left = left.reshape(*left.shape[: len(batch)], math.prod(heights), -1)
    right = right.reshape(*right.shape[: len(batch)], -1, math.prod(widths))
    y = products.dot(left, right, None, variant)
    return y.reshape(y.shape[:-2] + heights + widths), batch + rows + columns


@backend.variants(
    "einsum",
    dtypes=["float32"],
    faults={
        "strides": ["other_diagonal", "result_left_unmoved", "sums_in_own_order"],
        "narrow": ["ten_bit_inputs"],
        "remainder": ["drops_last_of_long_odd_sum"],
        "nan": ["nan_times_anything_is_zero"],
    },
)
def einsum(a: Array, b: Array | None, equation: str, variant: str) -> Array:
    operands, result = equation.split("->")
    terms = [_named(term, x.ndim) for term, x in zip(operands.split(","), (a, b)) if x is not None]
    result = result.replace("...", "".join(name for name in _SPARE if name in "".join(terms)))
    y, names = _reduced(a, terms[0], "".join(terms[1:]) + result, variant)
    if b is not None:
        y, names = _product(y, names, *_reduced(b, terms[1], names + result, variant), result, variant)
    moved = _moved(y, names, result)
    return y.reshape(moved.shape) if variant == "result_left_unmoved" else moved


@backend.variants(
    "batched_gemm",
    dtypes=["float32"],
    right=["plain", "scales_a_first"],
    faults={
        "attribute": ["alpha_lost_for_one_row", "square_b_not_transposed"],
        "broadcast": ["first_batch_of_b"],
        "narrow": ["alpha_in_half", "ten_bit_inputs"],
        "remainder": ["drops_last_term"],
    },
)
def batched_gemm(a: Array, b: Array, alpha: float, transpose_a: bool, transpose_b: bool, variant: str) -> Array:
    is_skipped = variant == "square_b_not_transposed" and b.shape[-1] == b.shape[-2]
    a, b = a.mT if transpose_a else a, b.mT if transpose_b and not is_skipped else b
    if variant == "first_batch_of_b" and b.ndim == 4 and b.shape[1] == 1:
        b = np.broadcast_to(b[:1], b.shape)
    factor = np.float32(np.float16(alpha) if variant == "alpha_in_half" else alpha)
    if variant == "scales_a_first":
        return products.dot(a * factor, b, None, variant)
    y = products.dot(a, b, None, variant)
    return y if variant == "alpha_lost_for_one_row" and y.shape[-2] == 1 else y * factor
