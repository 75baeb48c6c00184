"""Norms with a residual, and quantisation by a row's own scale."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.fused.function import ONLY_16_BITS, ONLY_FLOAT32, Fused, Variant
from acl_validate.selfcheck.fused.parts import total

_EPSILON = 1e-5


def _inverse_root(mean_square: Array, variant: Variant) -> Array:
    if variant == "epsilon_outside_root":
        return 1 / (np.sqrt(mean_square) + _EPSILON)
    if variant == "epsilon_as_floor":
        return 1 / np.sqrt(np.maximum(mean_square, _EPSILON))
    return 1 / np.sqrt(mean_square + (1e-6 if variant == "other_epsilon" else _EPSILON))


def _count(length: int, variant: Variant) -> int:
    return -(-length // 8) * 8 if variant == "divides_by_padded_length" else length


def add_rms_norm(x: Array, residual: Array, scale: Array) -> tuple[Array, Array]:
    summed = x + residual
    wide = summed.astype(np.float32)
    return (wide / np.sqrt((wide * wide).mean(-1, keepdims=True) + _EPSILON)).astype(x.dtype) * scale, summed


def _add_rms_norm(variant: Variant, x: Array, residual: Array, scale: Array) -> tuple[Array, Array]:
    summed = x + residual
    squares = variant.narrowed(summed * summed) if variant == "squares_in_float16" else summed * summed
    factor = _inverse_root(total(squares, variant) / _count(x.shape[1], variant), variant)
    return (summed * scale * factor if variant == "reordered" else variant.stored(summed * factor) * scale), summed


def add_layer_norm(x: Array, residual: Array, scale: Array, bias: Array) -> Array:
    summed = x + residual
    centred = summed - summed.mean(-1, keepdims=True)
    return centred / np.sqrt(np.var(summed, -1, keepdims=True) + _EPSILON) * scale + bias


def _add_layer_norm(variant: Variant, x: Array, residual: Array, scale: Array, bias: Array) -> Array:
    summed, length = x + residual, x.shape[1]
    mean = total(summed, variant) / length
    squares = total((summed - mean) ** 2, variant)
    if variant == "one_pass_variance":
        squares = np.maximum(total(summed * summed, variant) - length * mean * mean, 0)
    if variant == "padding_is_centred_too":
        squares += -length % 64 * mean * mean
    factor = scale * _inverse_root(squares / max(length - (variant == "unbiased_variance"), 1), variant)
    return summed * factor + (bias - mean * factor) if variant == "reordered" else (summed - mean) * factor + bias


def quantize_rows(x: Array) -> tuple[Array, Array]:
    wide = x.astype(np.float32)
    step = np.maximum(np.abs(wide).max(-1, keepdims=True), 0.01) / 127
    return np.clip(np.rint(wide / step), -127, 127).astype(np.int8), step


def _quantize_rows(variant: Variant, x: Array) -> tuple[Array, Array]:
    sizes = x if variant == "largest_is_signed" else np.abs(x)
    if variant == "long_row_drops_tail" and x.shape[1] > 1024:
        sizes = sizes[:, : x.shape[1] // 256 * 256]
    largest = sizes.max(-1, keepdims=True)
    largest = largest + 0.01 if variant == "floor_is_added" else np.maximum(largest, 0.01)
    steps = 128 if variant == "divides_by_128" else 127
    scaled = x * (steps / largest) if variant == "reordered" else x / (largest / steps)
    if variant == "codes_truncated":
        scaled = np.trunc(scaled)
    if variant == "half_added_before_truncating":
        scaled = np.trunc(scaled + 0.5)
    return np.clip(np.rint(scaled), -127, 127).astype(np.int8), largest / steps


_EPSILONS = ["other_epsilon", "epsilon_outside_root", "epsilon_as_floor"]
FUNCTIONS = [
    Fused(
        "add_rms_norm",
        add_rms_norm,
        _add_rms_norm,
        {"x": "M N", "residual": "M N", "scale": "N"},
        [*_EPSILONS, "narrow_sum", "divides_by_padded_length", "long_sum_drops_tail"],
        {"squares_in_float16": ("float32", "float16"), "truncates": ONLY_16_BITS},
    ),
    Fused(
        "add_layer_norm",
        add_layer_norm,
        _add_layer_norm,
        {"x": "M N", "residual": "M N", "scale": "N", "bias": "N"},
        [*_EPSILONS, "narrow_sum", "unbiased_variance", "padding_is_centred_too"],
        {"one_pass_variance": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
    ),
    Fused(
        "quantize_rows",
        quantize_rows,
        _quantize_rows,
        {"x": "M N"},
        [
            *("largest_is_signed", "long_row_drops_tail", "floor_is_added", "codes_truncated"),
            "half_added_before_truncating",
        ],
        {"divides_by_128": ("float32", "float16")},
    ),
]
