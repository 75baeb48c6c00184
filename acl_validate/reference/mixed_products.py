"""Products of 8-bit operands with scales, and products whose rows fall into groups."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import require


def scaled_operand(operand: Array, scales: Array, block_size: int) -> Array:
    """Along each axis there is one scale, or one for each element, or one for each block, of which the last may be
    short."""
    for axis, length in enumerate(operand.shape):
        if scales.shape[axis] not in (1, length):
            scales = scales.take(np.arange(length) // block_size, axis)
    return np.asarray(operand * scales)


def scaled_matmul(a: Array, b: Array, a_scales: Array, b_scales: Array, bias: Array | None, block_size: int) -> Array:
    """(a * a_scales) @ (b * b_scales) + bias, with each scale spread over the elements that it serves."""
    product = scaled_operand(a, a_scales, block_size) @ scaled_operand(b, b_scales, block_size)
    return np.asarray(product if bias is None else product + bias)


def grouped_matmul(a: Array, b: Array, offsets: Array) -> Array:
    """result[offsets[g - 1] : offsets[g]] = a[offsets[g - 1] : offsets[g]] @ b[g]. The first group starts at row 0."""
    in_order = (np.diff(offsets, prepend=0) >= 0).all() and offsets[-1] == len(a)
    require(in_order, f"offsets must not fall, and must end at the {len(a)} rows of a")
    return np.concatenate([rows @ matrix for rows, matrix in zip(np.split(a, offsets[:-1]), b)])
