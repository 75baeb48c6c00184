"""The inner product, epilogue and requantisation that convolutions and matrix products share."""

from typing import Any

import ml_dtypes
import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels.parts import activations, arithmetic

ORDERS = ("plain", "one_by_one", "bias_first", *arithmetic.SUM_ORDERS)
_LENGTHS = (16, 256, 4096)
NARROW = (
    *(f"ten_bit_{operand}_from_{length}" for operand in ("left", "right") for length in _LENGTHS),
    *("ten_bit_inputs", "twenty_bit_inputs", "bfloat16_bias", "half_accumulator"),
)
REMAINDERS = ("drops_last_term", "drops_last_of_long_odd_sum", "last_row_past_64_repeated", "corner_tile_without_bias")
NAN = ("nan_times_anything_is_zero", "nan_lost_in_last_term", "infinity_saturates")
FORMULA = ("pairs_by_sums", "fused_sigmoid_overflows")
ACTIVATION = ("activation_before_bias", "relu6_is_relu", "activation_lost_in_tail", "clamp_has_no_floor")
ROUNDING = ("truncates", "half_up_then_truncates", "wraps", "narrow_range", "fixed_point", "short_multiplier")

_SPELT_OUT = 300_000  # products beyond which every order is left to BLAS
FUSES = {"activation": ["none", "relu", "relu6", "clamp", "leaky_relu", "sigmoid", "tanh", "hard_swish"]}
CLAMPS = {"activation": ["none", "relu", "relu6", "clamp"]}
_KEPT_BITS = {"five_bit_inputs": 5, "seven_bit_inputs": 7, "ten_bit_inputs": 10, "twenty_bit_inputs": 20}
_LARGEST_CODES = {"int8_blocks": 127, "int7_blocks": 63}
_BLOCK = 32


def _through_blocks(left: Array, largest_code: int) -> Array:
    """Quantised in blocks along the last axis, and back."""
    padded = np.pad(left, [(0, 0)] * (left.ndim - 1) + [(0, -left.shape[-1] % _BLOCK)])
    blocks = padded.reshape(*left.shape[:-1], padded.shape[-1] // _BLOCK, _BLOCK).astype(np.float64)
    step = np.abs(blocks).max(-1, keepdims=True) / largest_code
    restored = np.rint(blocks / np.where(step > 0, step, 1)) * step
    return restored.reshape(padded.shape)[..., : left.shape[-1]].astype(left.dtype)


def _paired(left: Array, right: Array) -> Array:
    """Winograd's inner product, with half the multiplications. It cancels when the operands differ in size."""
    a0, a1, b0, b1 = (v[..., start::2] for v in (left[..., :, None, :], right.mT[..., None, :, :]) for start in (0, 1))
    return ((a0 + b1) * (a1 + b0)).sum(-1) - (a0 * a1).sum(-1) - (b0 * b1).sum(-1)


def dot(left: Array, right: Array, bias: Array | None, variant: str) -> Array:
    """left (..., M, K) times right (..., K, N), plus a bias that broadcasts, in the accumulator's type."""
    storage, depth = left.dtype, left.shape[-1]
    work = np.float16 if variant == "half_accumulator" else arithmetic.accumulator(left, variant)
    left, right = left.astype(work), right.astype(work)
    addend = np.zeros((), work) if bias is None else bias.astype(work)
    if variant in _KEPT_BITS:
        left, right = (arithmetic.keep_bits(operand, _KEPT_BITS[variant]) for operand in (left, right))
    elif variant in _LARGEST_CODES:
        left = _through_blocks(left, _LARGEST_CODES[variant])
    elif variant.startswith("ten_bit") and depth >= int(variant.rpartition("_")[2]):
        left, right = (
            (arithmetic.keep_bits(left, 10), right) if "left" in variant else (left, arithmetic.keep_bits(right, 10))
        )
    elif variant == "bfloat16_bias":
        addend = addend.astype(ml_dtypes.bfloat16).astype(work)
    elif variant == "nan_times_anything_is_zero":
        right = np.where(np.isnan(right), 0, right)
    elif variant == "nan_lost_in_last_term":
        left[..., -1], right[..., -1, :] = (np.where(v != v, 0, v) for v in (left[..., -1], right[..., -1, :]))
    elif depth % 4 == 1 and depth > {"drops_last_term": 4, "drops_last_of_long_odd_sum": 1024}.get(variant, depth):
        left, right = left[..., :-1], right[..., :-1, :]

    small = max(left.size * right.shape[-1], right.size * left.shape[-2]) < _SPELT_OUT
    if variant == "half_accumulator" or (small and variant in ORDERS[1:-1]):
        if not small:
            return sum((left[..., k, None] * right[..., k, None, :] for k in range(depth)), addend)
        terms = left[..., :, None, :] * right.mT[..., None, :, :]
        if variant == "bias_first":
            return arithmetic.add_up(
                np.concatenate((np.broadcast_to(addend, terms.shape[:-1])[..., None], terms), -1), variant
            )
        return arithmetic.add_up(terms, variant) + addend
    sums = _paired(left, right) if variant == "pairs_by_sums" and small and depth % 2 == 0 else left @ right
    rows, columns = sums.shape[-2:]
    if variant == "stored_before_bias":
        sums = sums.astype(storage).astype(work)
    elif variant == "infinity_saturates":
        sums = np.clip(sums, -np.finfo(work).max, np.finfo(work).max)
    elif variant == "last_row_past_64_repeated" and rows > 64 and rows % 8:
        sums[..., -1, :] = sums[..., -2, :]
    elif variant == "activation_before_bias":
        return np.stack((sums, np.broadcast_to(addend, sums.shape)))
    total = sums + addend
    if variant == "corner_tile_without_bias" and min(rows, columns) > 16 and rows % 4 and columns % 4:
        total[..., -1, -1] = sums[..., -1, -1]
    return total


def activate(v: Array, activation: str, arguments: Any, variant: str) -> Array:
    """The result of `dot`, activated."""
    if variant == "activation_before_bias":
        return activations.USUAL[activation](v[0], *arguments) + v[1]
    if variant == "fused_sigmoid_overflows" and activation == "sigmoid":
        return np.exp(v) / (1 + np.exp(v))
    if variant == "relu6_is_relu" and activation == "relu6":
        activation = "relu"
    elif variant == "clamp_has_no_floor" and activation == "clamp":
        arguments = (-np.inf, arguments[1])
    y = np.array(activations.USUAL[activation](v, *arguments))
    if variant == "activation_lost_in_tail" and v.shape[-1] > 16 and v.shape[-1] % 4:
        y[..., -1] = v[..., -1]
    return y


def integer_dot(left: Array, right: Array, variant: str) -> Array:
    """Operands with their zero points taken off. Float64 holds these sums exactly, and has BLAS."""
    if variant == "pairs_saturate_in_int16" and left.shape[-1] % 2 == 0 and left.size * right.shape[-1] < _SPELT_OUT:
        terms = left[..., :, None, :] * right.mT[..., None, :, :]
        return np.clip(terms[..., ::2] + terms[..., 1::2], -32768, 32767).sum(-1)
    if variant == "difference_in_int8":
        right = right.astype(np.int8)
    work = np.float32 if variant == "float_sum" else np.float64
    sums = (left.astype(work) @ right.astype(work)).astype(np.int64)
    unused = {"sum_in_int16": 48, "sum_in_24_bits": 40}.get(variant, 0)
    return sums << unused >> unused


def output_codes(sums: Array, unit: Any, scale: float, zero: int, dtype: Any, fused: Any, variant: str) -> Array:
    """Integer sums in steps of `unit` as codes, clamped by the activation `fused` = (name, arguments)."""
    if variant in ("fixed_point", "short_multiplier"):
        fraction, exponent = np.frexp(np.asarray(unit, np.float64) / scale)
        digits = 31 if variant == "fixed_point" else 10
        multiplier = np.rint(fraction * 2**digits).astype(np.int64)
        high = (np.clip(sums << np.maximum(exponent, 0), -(2**31), 2**31) * multiplier + (1 << digits - 1)) >> digits
        shift = np.maximum(-exponent, 0).astype(np.int64)
        real = np.sign(high) * ((abs(high) + (1 << shift >> 1)) >> shift) * scale
    else:
        real = sums.astype(np.float32) * np.asarray(unit, np.float32)
    if variant == "relu_at_code_zero" and fused[0] == "relu":
        return np.maximum(arithmetic.requantize(real, scale, zero, dtype, variant), 0)
    return arithmetic.requantize(activate(real, fused[0], fused[1], variant), scale, zero, dtype, variant)
