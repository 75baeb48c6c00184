"""Scaled and grouped products, block by block and group by group."""

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.selfcheck.kernels import Seeded

backend = Seeded()


@backend.variants(
    "scaled_matmul",
    dtypes=["float8_e4m3fn", "int8"],
    faults={
        "layout": ["scale_of_the_next_block", "first_tile_serves_all"],
        "remainder": ["short_block_is_lost"],
        "narrow": ["scales_in_half", "sum_in_bfloat16"],
        "attribute": ["bias_is_scaled"],
    },
)
def scaled_matmul(
    a: Array,
    b: Array,
    a_scales: Array,
    b_scales: Array,
    bias: Array | None,
    a_scaling: str,
    b_scaling: str,
    block_size: int,
    b_dtype: str,
    out_dtype: str,
    variant: str,
) -> Array:
    depth, columns = b.shape
    block = block_size if a_scaling == "block" or b_scaling in ("block", "tile") else depth
    if b_scaling == "tile":
        b_scales = b_scales[:, np.arange(columns) // block * (variant != "first_tile_serves_all")]
    if variant == "scales_in_half":
        a_scales = a_scales.astype(np.float16).astype(np.float32)
    total = np.zeros((len(a), columns), np.float32)
    for number in range(depth // block if variant == "short_block_is_lost" else -(-depth // block)):
        part = slice(number * block, (number + 1) * block)
        place = number + (variant == "scale_of_the_next_block")
        scale = a_scales[:, [min(place, a_scales.shape[1] - 1)]] * b_scales[min(number, len(b_scales) - 1)]
        total += (a[:, part].astype(np.float32) @ b[part].astype(np.float32)) * scale
        if variant == "sum_in_bfloat16":
            total = total.astype(DTYPES["bfloat16"].storage).astype(np.float32)
    if bias is not None:
        total += bias.astype(np.float32) * (b_scales[0] if variant == "bias_is_scaled" else 1)
    return total.astype(DTYPES[out_dtype].storage)


@backend.variants(
    "grouped_matmul",
    dtypes=["float32", "bfloat16"],
    faults={"remainder": ["empty_group_is_not_counted", "groups_start_on_tiles"], "narrow": ["offsets_in_8_bits"]},
)
def grouped_matmul(a: Array, b: Array, offsets: Array, variant: str) -> Array:
    ends = np.unique(offsets) if variant == "empty_group_is_not_counted" else offsets
    ends = ends.astype(np.uint8) if variant == "offsets_in_8_bits" else ends
    y = np.zeros((len(a), b.shape[2]), np.float32)
    for start, end, matrix in zip((0, *ends), ends, b):
        start = start // 64 * 64 if variant == "groups_start_on_tiles" and start > 256 else start
        y[start:end] = a[start:end].astype(np.float32) @ matrix.astype(np.float32)
    return y.astype(a.dtype)
