"""Functions along a sequence: positions, a short convolution and a scan."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.fused.function import ONLY_16_BITS, ONLY_FLOAT32, Fused, Variant
from acl_validate.selfcheck.fused.parts import sigmoid

_BASE = 10_000.0
_TAPS = 4
_CHUNK = 16


def rotary(x: Array, positions: Array) -> Array:
    half = x.shape[1] // 2
    angles = positions[:, None].astype(np.float32) * _BASE ** (-np.arange(half, dtype=np.float32) / half)
    cos, sin, first, second = np.cos(angles), np.sin(angles), x[:, :half], x[:, half:]
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)


def _rotary(variant: Variant, x: Array, positions: Array) -> Array:
    half = x.shape[1] // 2
    exponents = np.arange(half, dtype=np.float32) / max(half - (variant == "exponents_reach_one"), 1)
    if variant == "reordered":
        frequencies = np.exp(exponents * -np.log(np.float32(_BASE)))
    else:
        frequencies = 1 / np.float32(_BASE) ** exponents
    if variant == "narrow_frequencies":
        frequencies = variant.narrowed(frequencies)
    places = (positions % 4096 if variant == "table_wraps" else positions)[:, None].astype(np.float32)
    angles = (variant.narrowed(places) if variant == "narrow_positions" else places) * frequencies
    if variant == "short_pi":
        angles %= np.float32(2 * 3.1416)
    cos, sin, first, second = np.cos(angles), np.sin(angles), x[:, :half], x[:, half:]
    if variant == "reordered":  # from a table in the case's type
        cos, sin = variant.stored(cos), variant.stored(sin)
    turned = first * cos - second * sin
    if variant == "wide_head_reads_its_own_output" and half > 64:
        first = turned
    return np.concatenate([turned, second * cos + first * sin], -1)


def causal_conv(x: Array, weights: Array, bias: Array) -> Array:
    """Each channel with four taps of its own, and then SiLU."""
    padded = np.pad(x, [(_TAPS - 1, 0), (0, 0)])
    y = bias + sum(padded[tap : tap + len(x)] * weights[tap] for tap in range(_TAPS))
    return y / (1 + np.exp(-y))


def _causal_conv(variant: Variant, x: Array, weights: Array, bias: Array) -> Array:
    padded = np.pad(x, [(_TAPS - 1, 0), (0, 0)], "edge" if variant == "pads_with_first_step" else "constant")
    terms = np.stack([padded[tap : tap + len(x)] * weights[tap] for tap in range(_TAPS)])
    if variant == "chunk_lacks_oldest_step":
        terms[0, 128::128] = 0
    if variant == "one_step_lacks_bias" and len(x) == 1:
        bias = np.zeros_like(bias)
    if variant == "narrow_terms":
        terms = variant.narrowed(terms)
    y = sum(terms[::-1], bias) if variant == "reordered" else terms.sum(0) + bias
    return y * sigmoid(y, variant)


def gated_scan(gates: Array, x: Array) -> Array:
    """h = a h + (1 - a) x at each step, where a is the gate's sigmoid."""
    kept = 1 / (1 + np.exp(-gates))
    added = (1 - kept) * x
    states = [added[:1]]
    for step in range(1, len(x)):
        states.append(kept[step : step + 1] * states[-1] + added[step : step + 1])
    return np.concatenate(states)


def _gated_scan(variant: Variant, gates: Array, x: Array) -> Array:
    kept = sigmoid(gates, variant)
    states = (1 - kept) * x
    if variant == "starts_from_first_input":
        states[0] = x[0]
    if variant == "reordered":  # in rounds of doubling reach
        for reach in (2**power for power in range(len(x).bit_length())):
            states[reach:] += kept[reach:] * states[:-reach]
            kept[reach:] *= kept[:-reach].copy()
        return states
    if variant == "divides_by_running_product":
        decay = np.cumprod(kept, 0)
        return decay * np.cumsum(states / decay, 0)
    for step in range(1, len(x)):
        if variant == "carry_lost_past_128" and step == 128:
            continue
        is_carry = variant == "carry_not_decayed" and step % _CHUNK == 0
        states[step] += states[step - 1] * (1 if is_carry else kept[step])
        if variant == "narrow_state":
            states[step] = variant.narrowed(states[step])
    return states


FUNCTIONS = [
    Fused(
        "rotary",
        rotary,
        _rotary,
        {"x": "T 2*D", "positions": "T"},
        [
            *("exponents_reach_one", "narrow_frequencies", "narrow_positions", "table_wraps"),
            "wide_head_reads_its_own_output",
        ],
        {"short_pi": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
        {"domains": {"positions": range(8192)}},
    ),
    Fused(
        "causal_conv",
        causal_conv,
        _causal_conv,
        {"x": "T C", "weights": f"{_TAPS} C", "bias": "C"},
        [
            *("pads_with_first_step", "chunk_lacks_oldest_step", "one_step_lacks_bias", "sigmoid_overflows"),
            "sigmoid_clamped_early",
        ],
        {"narrow_terms": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
    ),
    Fused(
        "gated_scan",
        gated_scan,
        _gated_scan,
        {"gates": "T D", "x": "T D"},
        [
            *("starts_from_first_input", "divides_by_running_product", "carry_lost_past_128", "carry_not_decayed"),
            *("sigmoid_overflows", "sigmoid_clamped_early"),
        ],
        {"narrow_state": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
    ),
]
