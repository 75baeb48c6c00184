"""Attention, in one piece and block by block with a running maximum; and rotary embedding."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels import arithmetic as a

backend = Seeded()


def _hidden(mask: Array | None, causal: str, queries: int, keys: int, variant: str) -> Array:
    reach = keys - queries if causal == "bottom_right" and variant != "always_top_left" else 0
    if variant == "sees_one_ahead_past_64":
        reach += keys > 64
    hidden = np.arange(keys) > np.arange(queries)[:, None] + (keys if causal == "none" else reach)
    if mask is not None and variant == "mask_replaces_causal":
        hidden[:] = False
    return hidden | ~mask if mask is not None and mask.dtype == bool else hidden


def _blockwise(scores: Array, v: Array, variant: str) -> Array:
    top = np.full((*scores.shape[:-1], 1), 0 if variant == "maximum_starts_at_zero" else -np.inf, scores.dtype)
    total, y, keys = np.zeros_like(top), np.zeros((*top.shape[:-1], v.shape[-1]), top.dtype), scores.shape[-1]
    stop = keys // 32 * 32 if variant == "last_block_dropped" and keys > 256 else keys
    for start in range(0, stop, 32):
        block = scores[..., start : start + 32]
        higher = np.maximum(top, block.max(-1, keepdims=True))
        shift = higher if variant == "hidden_block_gives_nan" else np.where(higher == -np.inf, 0, higher)
        weights, rescale = np.exp(block - shift), np.exp(top - shift)
        total = total * (1 if variant == "total_not_rescaled" else rescale) + weights.sum(-1, keepdims=True)
        y, top = y * rescale + weights @ v[:, :, start : start + 32], higher
    return y * (1 / total)


_BLOCKWISE = (
    "blockwise",
    "maximum_starts_at_zero",
    "last_block_dropped",
    "hidden_block_gives_nan",
    "total_not_rescaled",
)


@backend.variants(
    "attention",
    dtypes=["float32"],
    right=["plain", "blockwise", "scale_split", "base_two", "wide"],
    faults={
        "formula": ["no_shift", "hidden_is_minus_10000", "total_not_rescaled", "hidden_block_gives_nan"],
        "window": ["always_top_left", "sees_one_ahead_past_64", "mask_replaces_causal"],
        "attribute": ["scale_from_v", "cap_after_mask", "scale_applies_to_mask"],
        "broadcast": ["heads_in_a_cycle", "mask_of_first_batch", "mask_of_first_head"],
        "narrow": ["ten_bit_inputs", "half_probabilities", "rough_exp"],
        "remainder": ["last_block_dropped", "last_feature_dropped", "last_query_repeated"],
        "nan": ["nan_scores_hidden"],
        "start": ["maximum_starts_at_zero"],
    },
)
@backend.variants(
    "attention",
    name="16-bit",
    dtypes=["float16", "bfloat16"],
    right=["plain", "stores_each_step"],
    faults={"formula": ["no_shift"], "window": ["sees_one_ahead_past_64"]},
)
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
    dtype, work, heads = q.dtype, a.accumulator(q, variant), np.arange(q.shape[1])

    def kept(values: Array) -> Array:
        return values.astype(dtype).astype(work) if variant == "stores_each_step" else values

    source = heads % k.shape[1] if variant == "heads_in_a_cycle" else heads * k.shape[1] // len(heads)
    q, k, v = q.astype(work), k[:, source].astype(work), v[:, source].astype(work)
    scale = scale or (v if variant == "scale_from_v" else q).shape[3] ** -0.5
    if variant == "ten_bit_inputs":
        q = a.keep_bits(q, 10)
    elif variant == "last_feature_dropped" and q.shape[3] > 16 and q.shape[3] % 4:
        q, k = q[..., :-1], k[..., :-1]
    scores = (q * scale**0.5) @ (k * scale**0.5).mT if variant == "scale_split" else kept(kept(q @ k.mT) * scale)
    if softcap and variant != "cap_after_mask":
        scores = np.tanh(scores / softcap) * softcap
    if mask is not None and variant.startswith("mask_of_first") and mask.ndim == 4:
        mask = mask[:1] if variant.endswith("batch") else mask[:, :1]
    if mask is not None and mask_dtype != "bool":
        scores = kept(scores + mask.astype(work) * (scale if variant == "scale_applies_to_mask" else 1))
    if softcap and variant == "cap_after_mask":
        scores = np.tanh(scores / softcap) * softcap
    hidden = _hidden(mask, causal, q.shape[2], k.shape[2], variant) | (
        np.isnan(scores) & (variant == "nan_scores_hidden")
    )
    scores = np.where(hidden, -1e4 if variant == "hidden_is_minus_10000" else -np.inf, scores)
    if variant in _BLOCKWISE:
        return _blockwise(scores, v, variant).astype(dtype)
    if variant == "base_two":
        scores = scores * 1.4426950408889634
    shifted = scores if variant == "no_shift" else scores - scores.max(-1, keepdims=True)
    weights = np.exp2(shifted) if variant == "base_two" else np.exp(shifted)
    weights = a.keep_bits(weights, 13) if variant == "rough_exp" else weights
    weights = kept(weights / weights.sum(-1, keepdims=True))
    y = (weights.astype(np.float16) if variant == "half_probabilities" else weights) @ v
    if variant == "last_query_repeated" and y.shape[2] > 64 and y.shape[2] % 16:
        y[:, :, -1] = y[:, :, -2]
    return y.astype(dtype)


@backend.variants(
    "rotary_embedding",
    dtypes=["float32", "float16"],
    right=["plain", "wide"],
    faults={
        "attribute": ["always_halves", "positions_count_up", "halves_of_whole_head"],
        "broadcast": ["table_of_first_batch"],
        "narrow": ["half_tables", "positions_in_a_byte"],
        "formula": ["rotates_in_place"],
        "remainder": ["tail_pair_unrotated", "rest_is_zero"],
    },
)
def rotary_embedding(
    x: Array, cos: Array, sin: Array, positions: Array | None, interleaved: bool, variant: str
) -> Array:
    half, tables = cos.shape[-1], np.stack((cos, sin))
    if positions is not None:
        rows = {"positions_count_up": np.indices(positions.shape)[1], "positions_in_a_byte": positions % 256}
        tables = tables[:, rows.get(variant, positions)]
    tables = tables.reshape(2, -1, 1, x.shape[2], half)[:, : 1 if variant == "table_of_first_batch" else None]
    cos, sin = tables.astype({"half_tables": np.float16, "wide": np.float64}.get(variant, x.dtype))
    pairs = np.arange(half - (variant == "tail_pair_unrotated" and half > 16 and half % 4 == 1))
    gap = x.shape[3] // 2 if variant == "halves_of_whole_head" else half
    first, second = (2 * pairs, 2 * pairs + 1) if interleaved and variant != "always_halves" else (pairs, pairs + gap)
    y = np.zeros_like(x) if variant == "rest_is_zero" else x.copy()
    y[..., first] = x[..., first] * cos[..., pairs] - x[..., second] * sin[..., pairs]
    y[..., second] = (
        x[..., second] * cos[..., pairs] + (y if variant == "rotates_in_place" else x)[..., first] * sin[..., pairs]
    )
    return y
