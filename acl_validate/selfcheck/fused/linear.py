"""Matrix products with what follows them, and gated activations."""

import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.fused.function import ONLY_16_BITS, ONLY_FLOAT32, Fused, Variant
from acl_validate.selfcheck.fused.parts import product, sigmoid

_GROUP = 32  # of weights that share a scale
_ROOT = math.sqrt(2 / math.pi)


def swiglu(x: Array, gate: Array, up: Array) -> Array:
    gated = x @ gate
    return gated / (1 + np.exp(-gated)) * (x @ up)


def _swiglu(variant: Variant, x: Array, gate: Array, up: Array) -> Array:
    gated, value = product(x, gate, variant), product(x, up, variant)
    if variant == "ragged_tile_swaps_halves" and gated.shape[1] > 128 and gated.shape[1] % 64:
        gated[:, -1], value[:, -1] = value[:, -1].copy(), gated[:, -1].copy()
    return gated * value * sigmoid(gated, variant)


def geglu(x: Array, bias: Array) -> Array:
    gate, value = np.split(x + bias, 2, -1)
    return 0.5 * gate * (1 + np.tanh(_ROOT * (gate + 0.044715 * gate**3))) * value


def _geglu(variant: Variant, x: Array, bias: Array) -> Array:
    if variant == "tail_without_bias" and len(bias) > 64:
        bias = np.where(np.arange(len(bias)) < len(bias) // 16 * 16, bias, 0)
    gate, value = np.split(x + bias, 2, -1)
    cubic = {"short_constant": 0.0447, "constant_lacks_a_zero": 0.44715}.get(variant.name, 0.044715)
    inner = _ROOT * gate * (1 + cubic * gate * gate)
    if variant == "tanh_overflows":
        return 0.5 * gate * (1 + (np.exp(2 * inner) - 1) / (np.exp(2 * inner) + 1)) * value
    if variant == "sigmoid_approximation":
        return gate * sigmoid(1.702 * gate, variant) * value
    if variant == "gate_clamped":
        gate = np.minimum(gate, 10)
    if variant == "reordered":
        return gate * value / (1 + np.exp(-2 * inner))
    return 0.5 * gate * (1 + np.tanh(inner)) * value


def linear_residual(x: Array, weights: Array, bias: Array, residual: Array) -> Array:
    y = x @ weights.T + bias
    return np.where(y > 0, y, 0.1 * y) + residual


def _linear_residual(variant: Variant, x: Array, weights: Array, bias: Array, residual: Array) -> Array:
    if variant == "narrow_bias":
        bias = variant.narrowed(bias)
    if variant == "each_split_adds_bias" and x.shape[1] > 2048:
        bias = 2 * bias
    y = product(x, weights.T, variant, start=bias)
    slope = 0.0 if variant == "one_row_loses_slope" and len(x) == 1 else 0.1
    if variant == "residual_before_activation":
        y, residual = y + residual, np.zeros_like(residual)
    return np.maximum(y, slope * y) + residual


def int4_matmul(x: Array, codes: Array, scales: Array) -> Array:
    return x @ ((codes - 8).astype(x.dtype) * np.repeat(scales, _GROUP, 0))


def _int4_matmul(variant: Variant, x: Array, codes: Array, scales: Array) -> Array:
    values = codes.astype(np.float32) - 8
    if variant == "lowest_code_clamped":
        values = np.maximum(values, -7)
    if variant == "scales_lose_sign":
        scales = np.abs(scales)
    if variant == "last_odd_group_shares_scale" and len(scales) > 8 and len(scales) % 2:
        scales[-1] = scales[-2]
    if variant == "reordered":  # each group's sum is scaled, and not each weight
        groups = x.reshape(len(x), -1, _GROUP).swapaxes(0, 1) @ values.reshape(-1, _GROUP, values.shape[1])
        return np.asarray((groups * scales[:, None]).sum(0))
    return product(x, variant.stored(values * np.repeat(scales, _GROUP, 0)), variant)


FUNCTIONS = [
    Fused(
        "swiglu",
        swiglu,
        _swiglu,
        {"x": "M K", "gate": "K N", "up": "K N"},
        ["narrow_sum", "long_sum_drops_tail", "sigmoid_overflows", "sigmoid_clamped_early", "ragged_tile_swaps_halves"],
        {"ten_bit_inputs": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
    ),
    Fused(
        "geglu",
        geglu,
        _geglu,
        {"x": "M 2*D", "bias": "2*D"},
        ["tail_without_bias", "constant_lacks_a_zero", "tanh_overflows", "sigmoid_approximation", "gate_clamped"],
        {"short_constant": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
    ),
    Fused(
        "linear_residual",
        linear_residual,
        _linear_residual,
        {"x": "M K", "weights": "N K", "bias": "N", "residual": "M N"},
        [
            *("narrow_sum", "long_sum_drops_tail", "each_split_adds_bias", "one_row_loses_slope"),
            "residual_before_activation",
        ],
        {"ten_bit_inputs": ONLY_FLOAT32, "narrow_bias": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
    ),
    Fused(
        "int4_matmul",
        int4_matmul,
        _int4_matmul,
        {"x": f"M {_GROUP}*G", "codes": f"{_GROUP}*G N", "scales": "G N"},
        ["narrow_sum", "lowest_code_clamped", "scales_lose_sign", "last_odd_group_shares_scale"],
        {"ten_bit_inputs": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
        {"domains": {"codes": range(16)}, "input_dtypes": {"codes": "int8"}},
    ),
]
