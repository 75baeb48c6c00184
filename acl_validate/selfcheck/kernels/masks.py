"""Kernels that make and apply masks."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import copy_loop
from acl_validate.selfcheck.kernels.parts import elementwise_loops as loops

backend = Seeded()


@backend.variants(
    "trilu",
    dtypes=["float32"],
    faults=copy_loop.faults(
        window=["diagonal_left_out", "counts_from_the_last_corner"],
        attribute=["lower_negates_the_diagonal"],
        nan=["fills_by_mask"],
    ),
)
def trilu(x: Array, upper: bool, diagonal: int, variant: str) -> Array:
    *_, row, column = coordinates = copy_loop.grid(x.shape)
    if variant == "counts_from_the_last_corner":
        diagonal += x.shape[-1] - x.shape[-2]
    elif variant == "lower_negates_the_diagonal" and not upper:
        diagonal = -diagonal
    beyond = (column - row - diagonal) * (1 if upper else -1)
    kept = beyond > 0 if variant == "diagonal_left_out" else beyond >= 0
    return copy_loop.copy(x, copy_loop.offsets(x.shape, coordinates), variant, kept)


@backend.variants(
    "hardmax",
    dtypes=["float32"],
    faults={
        "formula": ["marks_every_tie", "marks_the_last_tie"],
        "start": ["starts_at_zero"],
        "narrow": ["compares_in_half", "index_of_16_bits"],
    },
)
def hardmax(x: Array, axis: int, variant: str) -> Array:
    rows = x.astype(np.float16) if variant == "compares_in_half" else x
    holds = rows == rows.max(axis, keepdims=True, initial=0 if variant == "starts_at_zero" else -np.inf)
    seen = np.cumsum(holds, axis)
    if variant != "marks_every_tie":
        holds &= seen == (seen.max(axis, keepdims=True) if variant == "marks_the_last_tie" else 1)
    if variant == "index_of_16_bits":
        np.swapaxes(holds, axis, 0)[2**16 :] = False
    return holds.astype(x.dtype)


_INFINITY, _SIZE = 0x7F80_0000, 0x7FFF_FFFF


@backend.variants(
    "is_nan",
    dtypes=["float32"],
    faults={
        "nan": ["only_positive_nan", "only_quiet_nan", "infinity_too"],
        "remainder": list(loops.REMAINDER_FAULTS),
    },
)
def is_nan(x: Array, variant: str) -> Array:
    bits = x.view(np.int32) if variant == "only_positive_nan" else x.view(np.int32) & _SIZE
    least = {"only_quiet_nan": 0x7FC0_0000, "infinity_too": _INFINITY}.get(variant, _INFINITY + 1)
    return loops.finish(bits >= least, variant)


@backend.variants(
    "is_inf",
    dtypes=["float32"],
    faults={"nan": ["nan_too"], "narrow": ["through_bfloat16"], "attribute": ["negative_is_any"]},
)
def is_inf(x: Array, sign: str, variant: str) -> Array:
    size = x.view(np.int32) & _SIZE
    if variant == "through_bfloat16":
        size = np.where(size < _INFINITY, (size.astype(np.int64) + 0x8000) >> 16 << 16, size)
    found = size >= _INFINITY if variant == "nan_too" else size == _INFINITY
    if sign == "any" or (sign, variant) == ("negative", "negative_is_any"):
        return np.asarray(found)
    return np.asarray(found & (np.signbit(x) == (sign == "negative")))
