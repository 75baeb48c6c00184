"""Attention, and other functions around a softmax."""

import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.fused.function import ONLY_16_BITS, ONLY_FLOAT32, Fused, Variant
from acl_validate.selfcheck.fused.parts import exp, product, total

_BLOCK = 64  # of keys
_CAP = 30.0
_CHOSEN = 2  # experts for each token


def _softmax(x: Array) -> Array:
    weights = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def _visible(queries: int, keys: int) -> Array:
    """The last query sees every key, and each sees at least the first."""
    return np.arange(keys) <= np.maximum(np.arange(queries) + keys - queries, 0)[:, None]


def attention(q: Array, k: Array, v: Array) -> Array:
    scores = q @ k.swapaxes(1, 2) / math.sqrt(q.shape[2])
    return _softmax(np.where(_visible(q.shape[1], k.shape[1]), scores, -np.inf)) @ v


def _attention(variant: Variant, q: Array, k: Array, v: Array) -> Array:
    """With an online softmax. The reordered one scales the queries first, and takes the blocks last to first."""
    (_, queries, features), keys = q.shape, k.shape[1]
    scale = 1 / math.sqrt(-(-features // 16) * 16 if variant == "scale_of_padded_head" else features)
    if variant == "reordered":
        q, scale = variant.stored(q * scale), 1
    visible = _visible(queries, keys)
    if variant == "sees_one_key_too_many" and keys > _BLOCK:
        visible[:, 1:] |= visible[:, :-1].copy()
    top = np.full((len(q), queries, 1), 0 if variant == "maximum_starts_at_zero" else -3e38, np.float32)
    weight, result = np.zeros_like(top), np.zeros((len(q), queries, v.shape[2]), np.float32)
    starts = range(0, keys, _BLOCK)
    for start in reversed(starts) if variant == "reordered" else starts:
        block = slice(start, start + _BLOCK)
        scores = product(q, k[:, block].swapaxes(1, 2), variant) * scale
        scores = np.where(visible[:, block], scores, -1e4 if variant == "mask_is_finite" else -np.inf)
        new_top = np.maximum(top, scores.max(-1, keepdims=True))
        weights, rescaling = exp(scores - new_top, variant), exp(top - new_top, variant)
        weight = weight * (1 if variant == "sum_not_rescaled" else rescaling) + weights.sum(-1, keepdims=True)
        result = result * rescaling + variant.stored(weights) @ v[:, block]
        if variant == "narrow_running_sums":
            weight, result = variant.narrowed(weight), variant.narrowed(result)
        top = new_top
    return result / weight


def capped_softmax(x: Array, lengths: Array) -> Array:
    """Of each row's first `lengths` elements, held between -30 and 30."""
    return _softmax(np.where(np.arange(x.shape[1]) < lengths[:, None], _CAP * np.tanh(x / _CAP), -np.inf))


def _capped_softmax(variant: Variant, x: Array, lengths: Array) -> Array:
    capped = np.clip(x, -_CAP, _CAP) if variant == "clamps_instead" else _CAP * np.tanh(x * (1 / _CAP))
    if variant == "lengths_in_8_bits":
        lengths = lengths.astype(np.uint8)
    inside = np.arange(x.shape[1]) < lengths[:, None] + (variant == "one_past_the_end")
    scores = np.where(inside, capped, -_CAP if variant == "masks_before_capping" else -np.inf)
    top = scores.max(-1, keepdims=True)
    weights = exp(scores - top, variant)
    weight = total(weights, variant) + (1e-4 if variant == "epsilon_in_divisor" else 0)
    return exp(scores - (top + np.log(weight)), variant) if variant == "reordered" else weights * (1 / weight)


def mix_experts(logits: Array, outputs: Array) -> Array:
    """Each token's two best experts, weighted by the softmax of their logits."""
    best = np.argsort(-logits, -1)[:, :_CHOSEN]
    weights = _softmax(np.take_along_axis(logits, best, -1))
    return np.asarray((weights[..., None] * np.take_along_axis(outputs, best[..., None], 1)).sum(1))


def _mix_experts(variant: Variant, logits: Array, outputs: Array) -> Array:
    keys = {"ranks_by_size": np.abs(logits), "ranks_in_float16": logits.astype(np.float16)}.get(variant.name, logits)
    if variant == "experts_past_64_ignored":
        keys = keys[:, :64]
    if variant == "best_starts_at_zero":
        keys = np.maximum(keys, 0)
    ascending = np.argsort(keys, -1, kind="stable")  # so of equal ones it takes the last
    best = ascending[:, -_CHOSEN:] if variant == "reordered" else np.argsort(-keys, -1, kind="stable")[:, :_CHOSEN]
    chosen = np.take_along_axis(logits, best, -1)
    top = 0 if variant == "no_shift" else chosen.max(-1, keepdims=True)
    weights = exp(chosen - top, variant)
    weight = total(exp(logits - top, variant) if variant == "not_normalised_again" else weights, variant)
    return np.asarray((weights[:, None] @ np.take_along_axis(outputs, best[..., None], 1))[:, 0] / weight)


FUNCTIONS = [
    Fused(
        "attention",
        attention,
        _attention,
        {"q": "H T D", "k": "H S D", "v": "H S D"},
        [
            *("scale_of_padded_head", "sees_one_key_too_many", "maximum_starts_at_zero", "sum_not_rescaled"),
            "narrow_running_sums",
        ],
        dict.fromkeys(("short_log2e", "ten_bit_inputs", "mask_is_finite"), ONLY_FLOAT32),
        {"sizes": {"D": range(1, 257)}},
    ),
    Fused(
        "capped_softmax",
        capped_softmax,
        _capped_softmax,
        {"x": "M N", "lengths": "M"},
        ["clamps_instead", "lengths_in_8_bits", "one_past_the_end", "masks_before_capping", "narrow_sum"],
        {"epsilon_in_divisor": ONLY_FLOAT32, "short_log2e": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
        {"domains": {"lengths": "lengths N"}},
    ),
    Fused(
        "mix_experts",
        mix_experts,
        _mix_experts,
        {"logits": "T E", "outputs": "T E D"},
        ["ranks_by_size", "experts_past_64_ignored", "best_starts_at_zero", "no_shift", "not_normalised_again"],
        {"ranks_in_float16": ONLY_FLOAT32, "truncates": ONLY_16_BITS},
        {"sizes": {"E": range(2, 257)}},
    ),
]
