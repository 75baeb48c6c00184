"""Operators on weights that are packed in blocks. `weights` is the packed bytes, and W the numbers they stand for."""

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import require
from acl_validate.reference.arithmetic.packing import pack
from acl_validate.reference.arithmetic.unpacking import unpack
from acl_validate.signatures.formats import FORMATS


def block_dequantize(weights: Array, scales: Array | None, zero_points: Array | None, format: str) -> Array:
    """W: each weight is its scale times (its code less the zero point), plus its minimum where the format has one."""
    return unpack(FORMATS[format], weights, scales, zero_points).values()


def block_matmul(
    a: Array, weights: Array, scales: Array | None, zero_points: Array | None, bias: Array | None, format: str
) -> Array:
    """a @ W.T + bias, for a of (..., K) and W of (N, K). Codes that only pad the last block of a row are not used."""
    product = a @ block_dequantize(weights, scales, zero_points, format)[:, : a.shape[-1]].T
    return np.asarray(product if bias is None else product + bias)


def _require_inside(indices: Array, count: int) -> None:
    require(((indices >= 0) & (indices < count)).all(), f"an index is outside [0, {count})")


def chosen_products(a: Array, matrices: Array, indices: Array) -> Array:
    """result[t, c] = matrices[indices[t, c]] @ a[t]."""
    result = np.empty((*indices.shape, matrices.shape[1]))
    for index in np.unique(indices):
        tokens, places = np.nonzero(indices == index)
        result[tokens, places] = a[tokens] @ matrices[index].T
    return result


def block_indexed_matmul(
    a: Array, weights: Array, indices: Array, scales: Array | None, zero_points: Array | None, format: str
) -> Array:
    """result[t, c] = W[indices[t, c]] @ a[t], for a of (tokens, K) and W of (E, N, K)."""
    _require_inside(indices, len(weights))
    return chosen_products(a, block_dequantize(weights, scales, zero_points, format), indices)


def chosen_rows(indices: Array, *tensors: Array | None) -> list[Array | None]:
    return [None if tensor is None else tensor[indices] for tensor in tensors]


def block_gather(weights: Array, indices: Array, scales: Array | None, zero_points: Array | None, format: str) -> Array:
    """W[indices]: whole rows, for indices of any shape."""
    _require_inside(indices, len(weights))
    scales, zero_points = chosen_rows(indices, scales, zero_points)
    return block_dequantize(weights[indices], scales, zero_points, format)


def block_quantize(
    x: Array, format: str, block_size: int, scales_dtype: str, asymmetric: bool, dtype: str
) -> Array | tuple[Array, ...]:
    """x packed, with the scale that the format's rule gives each block, and the nearest code for each weight.

    With `asymmetric`, the codes span a block's range and zero. Where a format leaves the choice of scale to the
    encoder, this is only one of the right answers.
    """
    outputs = pack(
        FORMATS[format], x, block_size, asymmetric, DTYPES[dtype if scales_dtype == "same" else scales_dtype]
    )
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
