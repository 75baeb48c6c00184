"""Rotary embedding that works out its angles in float32."""

import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()


def _frequencies(pairs: int, span: int, base: float, variant: str) -> Array:
    if variant == "running_product":
        ratio = np.float32(base) ** np.float32(-2 / span)
        return np.cumprod(np.where(np.arange(pairs) == 0, np.float32(1), ratio))
    return 1 / np.float32(base) ** (np.arange(pairs, dtype=np.float32) * 2 / span)


def _yarn_ramp(pairs: int, base: float, context: int, betas: tuple[float, float], truncate: bool) -> Array:
    low, high = (pairs * math.log(context / (beta * 2 * math.pi)) / math.log(base) for beta in betas)
    low, high = (math.floor(low), math.ceil(high)) if truncate else (low, high)
    low, high = max(low, 0), min(high, 2 * pairs - 1)
    return np.clip((np.arange(pairs, dtype=np.float32) - low) / max(high - low, 0.001), 0, 1)


@backend.variants(
    "rope",
    dtypes=steps.FLOATS,
    right=["every_step", "running_product"],
    faults={
        "attribute": ["frequencies_of_whole_head", "llama3_has_no_ramp", "always_truncates", "yarn_has_no_factor"],
        "narrow": ["positions_of_16_bits", "frequencies_in_own_type", "positions_in_half"],
        "broadcast": ["positions_of_first_sequence", "positions_count_up"],
        "remainder": ["head_128_is_never_interleaved"],
    },
)
def rope(
    x: Array,
    positions: Array,
    base: float,
    rotary_dim: int,
    interleaved: bool,
    scaling: str,
    factor: float,
    original_context: int,
    low_freq_factor: float,
    high_freq_factor: float,
    beta_fast: float,
    beta_slow: float,
    truncate: bool,
    attention_factor: float,
    variant: str,
) -> Array:
    keep, pairs, size = steps.rounding(x.dtype, variant), (rotary_dim or x.shape[3]) // 2, 1.0
    frequency = _frequencies(pairs, x.shape[3] if variant == "frequencies_of_whole_head" else 2 * pairs, base, variant)
    if scaling == "linear":
        frequency = frequency / factor
    elif scaling == "llama3":
        wavelength = 2 * math.pi / frequency
        smooth = np.clip((original_context / wavelength - low_freq_factor) / (high_freq_factor - low_freq_factor), 0, 1)
        smooth = np.floor(smooth) if variant == "llama3_has_no_ramp" else smooth
        frequency = (1 - smooth) * frequency / factor + smooth * frequency
    elif scaling == "yarn":
        whole = truncate or variant == "always_truncates"
        ramp = _yarn_ramp(pairs, base, original_context, (beta_fast, beta_slow), whole)
        frequency = frequency / factor * ramp + frequency * (1 - ramp)
        size = 1.0 if variant == "yarn_has_no_factor" else attention_factor or 0.1 * math.log(factor) + 1
    if variant == "frequencies_in_own_type":
        frequency = frequency.astype(x.dtype).astype(np.float32)

    places = {
        "positions_of_16_bits": positions % 65536,
        "positions_in_half": np.minimum(positions, 65504).astype(np.float16),
        "positions_of_first_sequence": positions[:1],
        "positions_count_up": positions[:, :1] + np.arange(x.shape[2]),
    }.get(variant, positions)
    angles = places.astype(np.float32)[:, None, :, None] * frequency
    cos, sin = keep(np.cos(angles) * size), keep(np.sin(angles) * size)
    if variant == "head_128_is_never_interleaved" and x.shape[3] == 128:
        interleaved = False
    first = slice(0, 2 * pairs, 2) if interleaved else slice(pairs)
    second = slice(1, 2 * pairs, 2) if interleaved else slice(pairs, 2 * pairs)
    y = x.astype(np.float32)
    a, b = y[..., first].copy(), y[..., second].copy()
    y[..., first], y[..., second] = keep(a * cos) - keep(b * sin), keep(b * cos) + keep(a * sin)
    return y.astype(x.dtype)
