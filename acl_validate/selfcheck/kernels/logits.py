"""The filters of sampling, and cross-entropy."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()

_WIDE_AND_NARROW = ("float32", "bfloat16")


def _softmax(logits: Array, temperature: float, variant: str) -> Array:
    keep = steps.rounding(logits.dtype, variant)
    scaled = keep(logits.astype(np.float32) / (1 if variant == "temperature_ignored" else temperature))
    terms = keep(np.exp(keep(scaled - scaled.max(1, keepdims=True))))
    return keep(terms / steps.blocked_sum(terms))


def _only(logits: Array, kept: Array) -> Array:
    return np.where(kept, logits.astype(np.float32), -np.inf).astype(logits.dtype)


def _in_place_of(order: Array, kept_in_order: Array) -> Array:
    kept = np.zeros(order.shape, bool)
    np.put_along_axis(kept, order, kept_in_order, 1)
    return kept


@backend.variants(
    "top_k_filter",
    dtypes=_WIDE_AND_NARROW,
    right=["exactly_k"],
    faults={"window": ["drops_all_that_tie"], "remainder": ["256_at_most"], "narrow": ["searches_16_bits_of_tokens"]},
)
def top_k_filter(logits: Array, k: int, variant: str) -> Array:
    values = logits.astype(np.float32)
    if variant == "searches_16_bits_of_tokens":
        values[:, 65536:] = -np.inf
    k = min(k, values.shape[1], 256 if variant == "256_at_most" else k)
    order = np.argpartition(-values, k - 1)
    kept = _in_place_of(order, np.arange(values.shape[1]) < k)
    if variant == "drops_all_that_tie":
        kept = values > np.where(kept, -np.inf, values).max(1, keepdims=True)
    return _only(logits, kept)


@backend.variants(
    "top_p_filter",
    dtypes=_WIDE_AND_NARROW,
    right=["every_step", "from_the_least"],
    faults={
        "window": ["drops_the_token_that_crosses", "keeps_one_more"],
        "attribute": ["temperature_ignored"],
        "remainder": ["long_rows_keep_64_at_most"],
    },
)
def top_p_filter(logits: Array, p: float, temperature: float, variant: str) -> Array:
    shares, keep = _softmax(logits, temperature, variant), steps.rounding(logits.dtype, variant)
    order = np.argsort(-shares)
    shares = np.take_along_axis(shares, order, 1)
    reached = keep(np.cumsum(shares, 1))
    kept = (reached if variant == "drops_the_token_that_crosses" else keep(reached - shares)) < p
    if variant == "from_the_least":
        kept = np.cumsum(shares[:, ::-1], 1)[:, ::-1] > 1 - p
    elif variant == "keeps_one_more":
        kept = np.roll(kept, 1, 1)
    elif variant == "long_rows_keep_64_at_most" and logits.shape[1] > 16_384:
        kept[:, 64:] = False
    kept[:, 0] = True
    return _only(logits, _in_place_of(order, kept))


@backend.variants(
    "min_p_filter",
    dtypes=_WIDE_AND_NARROW,
    right=["every_step"],
    faults={"attribute": ["temperature_ignored"], "formula": ["p_is_absolute"], "broadcast": ["largest_of_the_batch"]},
)
def min_p_filter(logits: Array, p: float, temperature: float, variant: str) -> Array:
    shares, keep = _softmax(logits, temperature, variant), steps.rounding(logits.dtype, variant)
    largest = {"p_is_absolute": 1, "largest_of_the_batch": shares.max()}.get(variant, shares.max(1, keepdims=True))
    return _only(logits, shares >= keep(keep(p) * largest))


@backend.variants(
    "cross_entropy",
    dtypes=steps.FLOATS,
    right=["plain", "every_step"],
    faults={
        "attribute": ["mean_counts_ignored_rows", "ignores_only_negative_targets", "target_is_not_capped"],
        "formula": ["no_shift", "smooths_over_the_other_classes"],
        "narrow": ["targets_of_16_bits"],
        "remainder": ["long_rows_lose_their_tail"],
    },
)
def cross_entropy(
    logits: Array,
    targets: Array,
    reduction: str,
    ignore_index: int,
    label_smoothing: float,
    softcap: float,
    variant: str,
) -> Array:
    keep, raw, classes = steps.rounding(logits.dtype, variant), logits.astype(np.float32), logits.shape[1]
    values = keep(keep(np.tanh(keep(raw / softcap))) * softcap) if softcap else raw
    counted = targets >= 0 if variant == "ignores_only_negative_targets" else targets != ignore_index
    columns = np.where(counted, targets % 65536 if variant == "targets_of_16_bits" else targets, 0)
    summed = steps.whole_blocks(values, 4096) if variant == "long_rows_lose_their_tail" and classes > 2**17 else values
    peak = summed.max(1, keepdims=True) * (variant != "no_shift")
    lse = keep(peak + keep(np.log(keep(steps.blocked_sum(keep(np.exp(keep(summed - peak))))))))

    chosen = (raw if variant == "target_is_not_capped" else values)[np.arange(len(values)), columns]
    losses = keep(lse[:, 0] - chosen)
    if label_smoothing:
        total, others = keep(lse - values).sum(1), variant == "smooths_over_the_other_classes" and classes > 1
        spread = keep((total - losses) / (classes - 1) if others else total / classes)
        losses = keep(keep((1 - label_smoothing) * losses) + keep(label_smoothing * spread))
    losses = np.where(counted, losses, 0)
    if reduction != "none":
        rows = len(losses) if variant == "mean_counts_ignored_rows" else int(counted.sum())
        losses = losses.sum() / (rows if reduction == "mean" else 1)
    return np.asarray(losses).astype(logits.dtype)
