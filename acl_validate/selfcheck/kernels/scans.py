"""Running sums: one by one, by doubling, and in blocks with a carry."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded

backend = Seeded()

_BLOCK = 256


def _by_doubling(rows: Array) -> Array:
    """Hillis and Steele's scan."""
    sums, distance = rows.copy(), 1
    while distance < rows.shape[-1]:
        sums[..., distance:] = sums[..., distance:] + sums[..., :-distance]
        distance *= 2
    return sums


def _in_blocks(rows: Array, variant: str) -> Array:
    sums, carry = np.empty_like(rows), np.zeros_like(rows[..., :1])
    for start in range(0, rows.shape[-1], _BLOCK):
        own = np.add.accumulate(rows[..., start : start + _BLOCK], -1, rows.dtype)
        lost = variant == "carry_lost_past_65536" and start >= 2**16
        sums[..., start : start + _BLOCK] = own if lost else own + carry
        carry = own[..., -1:] if variant == "carry_of_one_block" else carry + own[..., -1:]
        carry = carry.astype(np.float16).astype(rows.dtype) if variant == "carry_in_half" else carry
    return sums


@backend.variants(
    "cumsum",
    dtypes=["float32"],
    right=["plain", "doubling"],
    faults={
        "attribute": ["exclusive_ignored_in_reverse", "result_left_reversed"],
        "formula": ["exclusive_by_subtraction"],
        "narrow": ["carry_in_half"],
        "remainder": ["carry_of_one_block", "carry_lost_past_65536"],
        "nan": ["skips_nan"],
    },
)
@backend.variants("cumsum", name="integers", dtypes=["int32"], faults={"narrow": ["in_float32"]})
def cumsum(x: Array, axis: int, exclusive: bool, reverse: bool, variant: str) -> Array:
    rows = np.swapaxes(np.flip(x, axis) if reverse else x, axis, -1)
    rows = np.where(rows == rows, rows, 0) if variant == "skips_nan" else rows
    rows = rows.astype(np.float32) if variant == "in_float32" else rows
    sums = _by_doubling(rows) if variant == "doubling" else _in_blocks(rows, variant)
    if exclusive and variant == "exclusive_by_subtraction":
        sums = sums - rows
    elif exclusive and not (reverse and variant == "exclusive_ignored_in_reverse"):
        sums = np.roll(sums, 1, -1)
        sums[..., 0] = 0
    y = np.swapaxes(sums, axis, -1).astype(x.dtype)
    return np.flip(y, axis) if reverse and variant != "result_left_reversed" else y
