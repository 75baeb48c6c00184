"""Kernels on packed weights: q4_0 as GGUF has it, and 4-bit groups as MatMulNBits has them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.selfcheck.kernels import Seeded

backend = Seeded()

_FLOATS = ["float32", "bfloat16"]
_Q4_0 = {"format": ["q4_0"]}
_DECODING_FAULTS = {"layout": ["swapped_nibbles", "offset_of_7", "scale_of_the_next_block", "scale_loses_its_sign"]}
_DEEP_BLOCKS = 400  # 12,800 weights


def _rounding(dtype: str, variant: str) -> Callable[[Array], Array]:
    """The variant `narrow` keeps every step in the case's type."""
    storage = DTYPES[dtype if variant == "narrow" else "float32"].storage
    return lambda values: values.astype(storage).astype(np.float32)


def _q4_0_blocks(weights: Array, variant: str) -> tuple[Array, Array, int]:
    """Scales as (..., blocks, 1), codes as (..., blocks, 32), and the code that stands for 0."""
    blocks = weights.reshape(*weights.shape[:-1], -1, 18)
    scales = blocks[..., :2].copy().view(np.float16).astype(np.float32)
    halves = [blocks[..., 2:] & 15, blocks[..., 2:] >> 4]
    codes = np.concatenate(halves[::-1] if variant == "swapped_nibbles" else halves, -1).astype(np.float32)
    if variant == "scale_of_the_next_block":
        scales = np.concatenate((scales[..., 1:, :], scales[..., -1:, :]), -2)
    if variant == "scale_loses_its_sign":
        scales = np.abs(scales)
    if variant == "subnormal_scales_are_zero":
        scales = scales * (np.abs(scales) >= 2.0**-14)
    if variant == "one_wrong_code_in_a_deep_row":
        codes[..., _DEEP_BLOCKS : _DEEP_BLOCKS + 1, 5] += 1
    return scales, codes, 7 if variant == "offset_of_7" else 8


def _q4_0(weights: Array, dtype: str, variant: str) -> Array:
    scales, codes, zero = _q4_0_blocks(weights, variant)
    keep = _rounding(dtype, variant)
    values = scales * (codes - zero)
    if variant == "narrow":
        values = keep(keep(keep(scales) * codes) - keep(scales) * zero)
    if variant == "weights_in_half":
        values = values.astype(np.float16).astype(np.float32)
    return values.reshape(*weights.shape[:-1], -1)


def _sum_of_blocks(parts: Array, variant: str) -> Array:
    """One by one, along the last axis."""
    count = parts.shape[-1]
    if variant == "odd_block_is_lost" and count > 1:
        parts = parts[..., : count // 2 * 2]
    if variant == "lost_block_in_a_deep_row" and count > _DEEP_BLOCKS:
        parts = parts[..., :-1]
    return np.cumsum(parts, -1, dtype=np.float16 if variant == "sum_in_half" else np.float32)[..., -1]


def _block_dots(a: Array, codes: Array) -> Array:
    """(M, blocks, 32) and (N, blocks, 32) give (M, N, blocks)."""
    return np.moveaxis(a.swapaxes(0, 1) @ np.moveaxis(codes, 0, -1), 0, -1)


_PRODUCT_FAULTS = _DECODING_FAULTS | {
    "remainder": ["odd_block_is_lost", "lost_block_in_a_deep_row", "one_wrong_code_in_a_deep_row"],
    "narrow": ["sum_in_half", "subnormal_scales_are_zero"],
}


@backend.variants(
    "block_matmul", dtypes=_FLOATS, only=_Q4_0, right=["plain", "narrow"], faults=_PRODUCT_FAULTS, name="q4_0"
)
def float_product(a: Array, weights: Array, dtype: str, variant: str) -> Array:
    """`plain` scales each block's sum, and takes the offset off by the sum of its activations."""
    rows = a.astype(np.float32).reshape(-1, a.shape[-1] // 32, 32)
    if variant == "narrow":
        y = rows.reshape(len(rows), -1) @ _q4_0(weights, dtype, variant).T
    else:
        scales, codes, zero = _q4_0_blocks(weights, variant)
        y = _sum_of_blocks((_block_dots(rows, codes) - zero * rows.sum(-1)[:, None]) * scales[..., 0], variant)
    return y.reshape(*a.shape[:-1], -1).astype(a.dtype)


def _quantized_activations(a: Array, block: int, variant: str) -> tuple[Array, Array]:
    """Steps as (M, K / 32), and codes as (M, K / 32, 32)."""
    runs = a.astype(np.float32).reshape(-1, a.shape[-1] // 32, 32)
    largest = np.abs(runs[..., :16] if variant == "largest_of_half_a_block" else runs).max(-1)
    places = np.arange(largest.shape[1])
    steps = np.maximum.reduceat(largest, places[:: block // 32], axis=1)[:, places // (block // 32)] / np.float32(127)
    quotients = runs * np.where(steps > 0, 1 / steps, 0)[..., None]
    codes = np.trunc(quotients) if variant == "activations_are_truncated" else np.rint(quotients)
    if variant == "step_of_the_first_block":
        steps = np.broadcast_to(steps[:, :1], steps.shape)
    return steps.astype(np.float16).astype(np.float32), np.clip(codes, -127, 127)


def _integer_product(block: int | None) -> Callable[..., Array]:
    def product(a: Array, weights: Array, variant: str) -> Array:
        steps, rows = _quantized_activations(a, block or a.shape[-1], variant)
        scales, codes, zero = _q4_0_blocks(weights, variant)
        y = _sum_of_blocks(_block_dots(rows, codes - zero) * (steps[:, None] * scales[..., 0]), variant)
        return y.reshape(*a.shape[:-1], -1).astype(a.dtype)

    return product


def _add_integer_product(precision: str, block: int | None, faults: dict[str, Any]) -> None:
    options: dict[str, Any] = {"dtypes": ["float32"], "only": _Q4_0, "input_precision": precision, "name": precision}
    backend.variants("block_matmul", faults=faults, **options)(_integer_product(block))


_QUANTIZING_FAULTS = {"rounding": ["activations_are_truncated", "largest_of_half_a_block", "step_of_the_first_block"]}
_add_integer_product("int8/32", 32, _PRODUCT_FAULTS | _QUANTIZING_FAULTS)
_add_integer_product("int8/256", 256, {"remainder": _PRODUCT_FAULTS["remainder"]} | _QUANTIZING_FAULTS)
_add_integer_product("int8/row", None, {"remainder": _PRODUCT_FAULTS["remainder"]})


@backend.variants(
    "block_matmul",
    dtypes=["float16"],
    only={"format": ["uint4"]},
    right=["plain", "narrow"],
    faults={
        "attribute": ["zero_points_are_ignored", "float_zero_points_are_rounded", "bias_is_ignored"],
        "remainder": ["short_block_is_lost"],
        "layout": ["swapped_nibbles"],
    },
    name="uint4",
)
def grouped_product(
    a: Array,
    weights: Array,
    scales: Array,
    zero_points: Array | None,
    bias: Array | None,
    block_size: int,
    scales_dtype: str,
    float_zero_points: bool,
    padded: bool,
    dtype: str,
    variant: str,
) -> Array:
    keep, depth, halves = _rounding(dtype, variant), a.shape[-1], [weights & 15, weights >> 4]
    codes = np.stack(halves[::-1] if variant == "swapped_nibbles" else halves, -1).reshape(*scales.shape, -1)
    zeros = np.full(scales.shape, 8) if zero_points is None or variant == "zero_points_are_ignored" else zero_points
    zeros = np.rint(keep(zeros)) if variant == "float_zero_points_are_rounded" else keep(zeros)
    values = keep(keep(codes - zeros[..., None]) * keep(scales)[..., None]).reshape(len(weights), -1)
    if variant == "short_block_is_lost" and padded:
        depth -= depth % block_size
    y = a[..., :depth].astype(np.float32) @ values[:, :depth].T
    if bias is not None and variant != "bias_is_ignored":
        y = keep(y) + bias
    return np.asarray(y).astype(a.dtype)


@backend.variants(
    "block_indexed_matmul",
    dtypes=["float32"],
    only=_Q4_0,
    faults={"layout": ["swapped_nibbles", "choices_are_sorted"], "narrow": ["expert_in_7_bits"]},
)
def indexed_product(a: Array, weights: Array, indices: Array, variant: str) -> Array:
    indices = np.sort(indices) if variant == "choices_are_sorted" else indices
    matrices = _q4_0(weights, "float32", variant)
    return np.stack([matrices[row % 128 if variant == "expert_in_7_bits" else row] @ x for x, row in zip(a, indices)])


@backend.variants("block_dequantize", dtypes=_FLOATS, only=_Q4_0, right=["plain", "narrow"], faults=_DECODING_FAULTS)
def dequantize(weights: Array, dtype: str, variant: str) -> Array:
    return _q4_0(weights, dtype, variant).astype(DTYPES[dtype].storage)


@backend.variants(
    "block_gather",
    dtypes=["float32"],
    only=_Q4_0,
    faults=_DECODING_FAULTS | {"narrow": ["index_in_16_bits", "weights_in_half"]},
)
def gather(weights: Array, indices: Array, indices_dtype: str, variant: str) -> Array:
    return _q4_0(weights[indices.astype(np.uint16) if variant == "index_in_16_bits" else indices], "float32", variant)


@backend.variants(
    "block_quantize",
    dtypes=_FLOATS,
    only=_Q4_0,
    right=["plain", "narrow", "by_the_stored_scale"],
    faults={
        "layout": ["swapped_nibbles", "scale_loses_its_sign"],
        "rounding": ["codes_are_truncated", "scale_for_7_steps", "top_code_wraps"],
        "nan": ["block_of_zeros_gets_nan"],
    },
)
def quantize(x: Array, dtype: str, variant: str) -> Array:
    keep, blocks = _rounding(dtype, variant), x.astype(np.float32).reshape(len(x), -1, 32)
    peaks = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
    scales = (np.abs(peaks) if variant == "scale_loses_its_sign" else -peaks) / (8 - (variant == "scale_for_7_steps"))
    stored = np.where((peaks == 0) & (variant == "block_of_zeros_gets_nan"), np.nan, scales).astype(np.float16)
    divisors = stored.astype(np.float32) if variant == "by_the_stored_scale" else scales
    quotients = keep(blocks * keep(np.where(divisors == 0, 0, 1 / divisors)))
    codes = np.floor(keep(quotients + (8 if variant == "codes_are_truncated" else 8.5)))
    codes = (codes % 16 if variant == "top_code_wraps" else np.clip(codes, 0, 15)).astype(np.uint8)
    low, high = np.split(codes, 2, -1)[:: -1 if variant == "swapped_nibbles" else 1]
    return np.concatenate((stored.view(np.uint8), low | high << 4), -1).reshape(len(x), -1)
