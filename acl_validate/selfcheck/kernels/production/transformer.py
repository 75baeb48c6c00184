"""Flash attention, with a decoding path that splits the keys; and rotary embedding."""

from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.production import steps

_SPLIT = 256  # keys
_MOST_TILES = 16  # of the running maximum; they widen to keep NumPy's loop short


class Partial(NamedTuple):
    """Attention over some of the keys, before the division."""

    peak: Array
    total: Array
    weighted: Array


def _finite(peak: Array) -> Array:
    return np.where(peak == -np.inf, 0, peak)


def _attend(scores: Array, v: Array, dtype: np.dtype, variant: str) -> Partial:
    """As on a matrix unit, the weights are rounded to the values' type for the second product."""
    peak = scores.max(-1, keepdims=True)
    weights = np.exp2((scores - _finite(peak)) * np.float32(steps.LOG2_E))
    operand = weights.astype(dtype).astype(np.float32) if variant == "rounds_weights" else weights
    return Partial(peak, weights.sum(-1, keepdims=True), operand @ v)


def _merge(first: Partial, second: Partial) -> Partial:
    peak = np.maximum(first.peak, second.peak)
    old, new = np.exp(first.peak - _finite(peak)), np.exp(second.peak - _finite(peak))
    return Partial(peak, first.total * old + second.total * new, first.weighted * old + second.weighted * new)


def _flash(scores: Array, v: Array, dtype: np.dtype, variant: str) -> Array:
    keys = scores.shape[-1]
    width = max(64, -(-keys // _MOST_TILES))
    running = _attend(scores[..., :width], v[:, :, :width], dtype, variant)
    for start in range(width, keys, width):
        tile = slice(start, start + width)
        running = _merge(running, _attend(scores[..., tile], v[:, :, tile], dtype, variant))
    return running.weighted * (1 / running.total)


def _decode(scores: Array, v: Array, dtype: np.dtype, variant: str) -> Array:
    """One query. Each split of the keys is attended to on its own, and the splits are merged at once."""
    if variant == "last_split_loses_its_tail" and scores.shape[-1] > 1024:
        scores, v = steps.whole_blocks(scores, 16), steps.whole_blocks(v.mT, 16).mT
    split_scores = np.moveaxis(steps.in_blocks(scores, _SPLIT, -np.inf), -2, 0)
    split_values = np.moveaxis(steps.in_blocks(v.mT, _SPLIT), -2, 0).mT
    splits = _attend(split_scores, split_values, dtype, variant)
    shares = np.exp(splits.peak - _finite(splits.peak.max(0)))
    if variant == "merges_32_splits_at_most":
        shares[32:] = 0
    if variant == "long_sums_in_half" and scores.shape[-1] > 4096:
        return np.cumsum(splits.weighted * shares, 0, np.float16)[-1] / (splits.total * shares).sum(0)
    return np.asarray((splits.weighted * shares).sum(0) / (splits.total * shares).sum(0))


def _stepwise(scores: Array, v: Array, keep: steps.Rounding) -> Array:
    terms = keep(np.exp(keep(scores - scores.max(-1, keepdims=True))))
    return keep(terms / terms.sum(-1, keepdims=True)) @ v


def _masked(scores: Array, mask: Array | None, causal: str, keep: steps.Rounding, variant: str) -> Array:
    queries, keys = scores.shape[2:]
    if mask is not None and not (variant == "decoding_forgets_the_mask" and queries == 1 and keys > 512):
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else keep(scores + mask.astype(np.float32))
    if causal == "none":
        return scores
    last_seen = np.arange(queries)[:, None] + (keys - queries if causal == "bottom_right" else 0)
    if variant == "causal_limit_in_float16":
        last_seen = last_seen.astype(np.float16)
    return np.where(np.arange(keys) > last_seen, -np.inf, scores)


def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None,
    scale: float,
    causal: str,
    mask_dtype: str,
    softcap: float,
    variant: str,
) -> Array:
    dtype, keep = q.dtype, steps.rounding(q.dtype, variant)
    (heads, queries, head_size), keys = q.shape[1:], k.shape[2]
    decoding = queries == 1 and keys > _SPLIT
    source = np.arange(heads) * k.shape[1] // heads
    if variant == "decoding_cycles_through_heads" and decoding:
        source = np.arange(heads) % k.shape[1]
    elif variant == "head_256_forgets_the_cap" and head_size == 256:
        softcap = 0
    elif variant == "head_96_is_always_top_left" and head_size == 96 and causal != "none":
        causal = "top_left"
    elif variant == "scales_by_padded_head" and head_size > 64 and head_size % 16 == 0:
        head_size += -head_size % 32
    q, k, v = q.astype(np.float32), k[:, source].astype(np.float32), v[:, source].astype(np.float32)
    factor = keep(scale or head_size**-0.5)
    scores = keep(keep(q * factor) @ k.mT) if variant == "every_step_scales_q" else keep(keep(q @ k.mT) * factor)
    if softcap:
        scores = keep(keep(np.tanh(keep(scores / keep(softcap)))) * keep(softcap))
    scores = _masked(scores, mask, causal, keep, variant)
    if variant.startswith("every_step"):
        return _stepwise(scores, v, keep).astype(dtype)
    y = (_decode if decoding else _flash)(scores, v, dtype, variant)
    gain, truncate = (decoding and variant == fault for fault in ("decoding_is_high", "decoding_truncates"))
    return steps.stored(y, dtype, gain=gain, truncate=truncate)


def rotary_embedding(
    x: Array, cos: Array, sin: Array, positions: Array | None, interleaved: bool, variant: str
) -> Array:
    keep, half = steps.rounding(x.dtype, variant), cos.shape[-1]
    if positions is not None:
        if variant == "positions_of_16_bits":
            positions = positions % 65536
        elif variant == "float16_positions" and x.dtype == np.float16:
            positions = np.minimum(positions.astype(np.float16).astype(np.float32), len(cos) - 1).astype(np.intp)
        cos, sin = cos[positions], sin[positions]
    cos, sin = (table[..., None, :, :].astype(np.float32) for table in (cos, sin))
    if variant == "head_128_is_never_interleaved" and x.shape[3] == 128:
        interleaved = False
    first = slice(0, 2 * half, 2) if interleaved else slice(half)
    second = slice(1, 2 * half, 2) if interleaved else slice(half, 2 * half)
    y = x.astype(np.float32)
    a, b = y[..., first].copy(), y[..., second].copy()
    y[..., first], y[..., second] = keep(a * cos) - keep(b * sin), keep(a * sin) + keep(b * cos)
    return y.astype(x.dtype)


def add_to(backend: Seeded) -> None:
    backend.variants(
        "attention",
        name="production",
        dtypes=steps.FLOATS,
        right=["flash", "rounds_weights", "every_step", "every_step_scales_q"],
        faults={
            "remainder": ["last_split_loses_its_tail", "merges_32_splits_at_most", "scales_by_padded_head"],
            "attribute": ["head_256_forgets_the_cap", "head_96_is_always_top_left", "decoding_forgets_the_mask"],
            "broadcast": ["decoding_cycles_through_heads"],
            "narrow": ["causal_limit_in_float16", "decoding_is_high", "decoding_truncates", "long_sums_in_half"],
        },
    )(attention)
    backend.variants(
        "rotary_embedding",
        name="production",
        dtypes=steps.FLOATS,
        right=["every_step"],
        faults={
            "narrow": ["positions_of_16_bits", "float16_positions"],
            "attribute": ["head_128_is_never_interleaved"],
        },
    )(rotary_embedding)
