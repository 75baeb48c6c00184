"""Attention as it is served: one sequence at a time, its keys in splits that are merged by their log-sum-exp."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()

Result = Array | tuple[Array, Array]

_SPLIT = 256  # keys


@dataclass(frozen=True)
class _Head:
    """The options of one call."""

    variant: str
    scale: float
    causal: bool
    window: int
    softcap: float
    sinks: Array | None
    alibi_slopes: Array | None

    def attend(self, q: Array, k: Array, v: Array) -> tuple[Array, Array]:
        """q is (H, L, E), k (G, S, E) and v (G, S, F). Returns (H, L, F) and (H, L)."""
        keep, source = steps.rounding(q.dtype, self.variant), np.arange(len(q)) * len(k) // len(q)
        scores = self._scores(q.astype(np.float32), keep(k)[source], v.shape[2], keep)
        v = keep(v)[source]
        sinks = np.full(scores.shape[:2], -np.inf if self.sinks is None else self.sinks[:, None], np.float32)
        if self.variant == "every_step":
            with_sinks = np.concatenate((scores, sinks[..., None]), -1)
            peak = with_sinks.max(-1, keepdims=True)
            weights = keep(np.exp(keep(with_sinks - peak)))
            total = weights.sum(-1, keepdims=True)
            return keep(weights / total)[..., :-1] @ v, (peak + np.log(total))[..., 0]
        return self._in_splits(scores, v, sinks, q.dtype)

    def _scores(self, q: Array, k: Array, value_features: int, keep: steps.Rounding) -> Array:
        variant, queries, keys = self.variant, q.shape[1], k.shape[1]
        scale = self.scale or (value_features if variant == "scale_from_values" else q.shape[2]) ** -0.5
        scores = keep(keep(q @ k.mT) * keep(scale))
        first_query = 0 if variant == "chunk_counts_from_zero" and queries > 1 else keys - queries
        back = np.arange(first_query, first_query + queries)[:, None] - np.arange(keys)
        bias: Array = np.zeros((), np.float32)
        if self.alibi_slopes is not None:
            distance = back if variant == "alibi_keeps_its_sign" else abs(back)
            bias = self.alibi_slopes[:, None, None] * distance.astype(np.float32)
        if variant == "alibi_before_cap":
            scores, bias = scores - bias, 0 * bias
        if self.softcap:
            scores = keep(keep(np.tanh(keep(scores / self.softcap))) * self.softcap)
        window = self.window + (variant == "long_window_is_one_wider" and self.window >= 1024) or keys + queries
        hidden = (abs(back) >= window) | ((back < 0) & self.causal)
        return np.where(hidden, -np.inf, keep(scores - bias))

    def _in_splits(self, scores: Array, v: Array, sinks: Array, dtype: Any) -> tuple[Array, Array]:
        split_scores = np.moveaxis(steps.in_blocks(scores, _SPLIT, -np.inf), -2, 0)
        split_values = np.moveaxis(steps.in_blocks(v.mT, _SPLIT), -2, 0).mT
        peaks = split_scores.max(-1, keepdims=True)
        weights = np.exp(split_scores - np.where(peaks == -np.inf, 0, peaks))
        weighted = weights.astype(dtype).astype(np.float32) @ split_values

        peak = np.maximum(peaks.max(0), sinks[..., None])
        shares = np.exp(peaks - peak)
        if self.variant == "merges_64_splits_at_most":
            shares[64:] = 0
        from_keys = (weights.sum(-1, keepdims=True) * shares).sum(0)
        sink_count = len(shares) if self.variant == "sink_in_every_split" else 1
        total = from_keys + sink_count * np.exp(sinks[..., None] - peak)
        if self.variant == "long_sums_in_half" and scores.shape[2] > 4096:
            y = np.cumsum(weighted * shares, 0, np.float16)[-1] / total
        else:
            y = (weighted * shares).sum(0) / total
        lse = (peak + np.log(from_keys if self.variant == "lse_without_sink" else total))[..., 0]
        return y, lse * np.float32(steps.LOG2_E if self.variant == "lse_in_base_two" else 1)


def _real(cache: Array, scales: Array | None, scale_per: str, heads_axis: int, variant: str) -> Array:
    values = cache.astype(np.float32)
    if scales is None:
        return values
    if variant == "scale_of_first_head" and scale_per == "head":
        scales = scales[:1]
    if scale_per == "token":
        return values * scales[..., None]
    return values * scales.reshape(len(scales), *(1,) * (heads_axis == 1), -1)


def _result(parts: list[tuple[Array, Array]], dtype: Any, return_lse: bool) -> Result:
    """From (H, L, ...) for each sequence to (T, H, ...)."""
    y, lse = (np.concatenate(part, 1).swapaxes(0, 1) for part in zip(*parts))
    return (y.astype(dtype), lse) if return_lse else y.astype(dtype)


@backend.variants(
    "cached_attention",
    dtypes=["bfloat16"],
    right=["splits", "every_step"],
    faults={
        "window": ["long_window_is_one_wider", "chunk_counts_from_zero", "length_of_first_sequence"],
        "attribute": ["alibi_before_cap", "alibi_keeps_its_sign", "scale_from_values", "scale_of_first_head"],
        "formula": ["lse_without_sink", "lse_in_base_two", "sink_in_every_split"],
        "nan": ["unused_values_times_zero"],
        "remainder": ["merges_64_splits_at_most"],
    },
)
def cached_attention(
    q: Array,
    k_cache: Array,
    v_cache: Array,
    seq_lens: Array | None,
    sinks: Array | None,
    alibi_slopes: Array | None,
    k_scale: Array | None,
    v_scale: Array | None,
    scale: float,
    causal: bool,
    window: int,
    softcap: float,
    return_lse: bool,
    cache_dtype: str,
    scale_per: str,
    variant: str,
) -> Result:
    head = _Head(variant, scale, causal, window, softcap, sinks, alibi_slopes)
    k, v = _real(k_cache, k_scale, scale_per, 1, variant), _real(v_cache, v_scale, scale_per, 1, variant)
    lengths = np.full(len(q), k.shape[2]) if seq_lens is None else seq_lens
    if variant == "length_of_first_sequence":
        lengths = np.minimum(lengths, lengths[0])
    parts = [head.attend(q[n], k[n, :, :length], v[n, :, :length]) for n, length in enumerate(lengths)]
    y, lse = map(np.stack, zip(*parts))
    if variant == "unused_values_times_zero":
        y += 0 * v.sum((1, 2))[:, None, None]
    return (y.astype(q.dtype), lse) if return_lse else y.astype(q.dtype)


@backend.variants(
    "paged_attention",
    dtypes=["float16"],
    right=["splits"],
    faults={
        "narrow": ["long_sums_in_half", "block_numbers_of_16_bits"],
        "window": ["blocks_follow_the_first", "full_last_block_is_lost"],
        "attribute": ["values_take_the_scale_of_keys"],
    },
)
def paged_attention(
    q: Array,
    k_cache: Array,
    v_cache: Array,
    block_table: Array,
    seq_lens: Array,
    cu_seqlens_q: Array | None,
    sinks: Array | None,
    alibi_slopes: Array | None,
    k_scale: Array | None,
    v_scale: Array | None,
    scale: float,
    causal: bool,
    window: int,
    softcap: float,
    return_lse: bool,
    cache_dtype: str,
    scale_per: str,
    variant: str,
) -> Result:
    head, block_size = _Head(variant, scale, causal, window, softcap, sinks, alibi_slopes), k_cache.shape[1]
    if variant == "values_take_the_scale_of_keys" and scale_per == "tensor":
        v_scale = k_scale
    elif variant == "block_numbers_of_16_bits":
        block_table = block_table.astype(np.uint16)
    elif variant == "blocks_follow_the_first":
        block_table = (block_table[:, :1] + np.arange(block_table.shape[1])) % len(k_cache)
    caches = _real(k_cache, k_scale, scale_per, 2, variant), _real(v_cache, v_scale, scale_per, 2, variant)
    starts, parts = np.arange(len(q) + 1) if cu_seqlens_q is None else cu_seqlens_q, []
    for blocks, length, queries in zip(block_table, seq_lens, np.split(q, starts[1:-1])):
        if variant == "full_last_block_is_lost" and length > block_size > 1 and length % block_size == 0:
            length -= block_size
        if len(queries):
            k, v = (cache[blocks].reshape(-1, *cache.shape[2:])[:length].swapaxes(0, 1) for cache in caches)
            parts.append(head.attend(queries.swapaxes(0, 1), k, v))
    return _result(parts, q.dtype, return_lse)


@backend.variants(
    "varlen_attention",
    dtypes=["float32"],
    right=["splits"],
    faults={"window": ["sees_the_sequence_before", "stops_at_an_empty_sequence", "chunk_counts_from_zero"]},
)
def varlen_attention(
    q: Array,
    k: Array,
    v: Array,
    cu_seqlens_q: Array,
    cu_seqlens_k: Array | None,
    sinks: Array | None,
    alibi_slopes: Array | None,
    scale: float,
    causal: bool,
    window: int,
    softcap: float,
    return_lse: bool,
    variant: str,
) -> Result:
    head = _Head(variant, scale, causal, window, softcap, sinks, alibi_slopes)
    key_starts, parts, stopped = cu_seqlens_q if cu_seqlens_k is None else cu_seqlens_k, [], False
    for queries, start, stop in zip(np.split(q, cu_seqlens_q[1:-1]), key_starts, key_starts[1:]):
        stopped |= variant == "stops_at_an_empty_sequence" and not len(queries)
        keys = slice(start // 8 * 8 if variant == "sees_the_sequence_before" else start, stop)
        if len(queries):
            y, lse = head.attend(*(tokens.swapaxes(0, 1) for tokens in (queries, k[keys], v[keys])))
            parts.append((y * (not stopped), lse))
    return _result(parts, q.dtype, return_lse)


@backend.variants(
    "merge_attention_states",
    dtypes=steps.FLOATS,
    right=["every_step", "one_by_one"],
    faults={
        "formula": ["no_shift", "two_empty_parts_give_nan", "lse_is_the_largest"],
        "narrow": ["lse_in_own_type"],
        "remainder": ["32_parts_at_most"],
    },
)
def merge_attention_states(partials: Array, lse: Array, return_lse: bool, variant: str) -> Result:
    dtype, keep, parts = partials.dtype, steps.rounding(partials.dtype, variant), partials.astype(np.float32)
    if variant == "lse_in_own_type":
        lse = lse.astype(dtype).astype(np.float32)
    elif variant == "32_parts_at_most":
        parts, lse = parts[:32], lse[:32]
    if variant in ("one_by_one", "two_empty_parts_give_nan"):
        y, merged = parts[0], lse[0]
        for part, part_lse in zip(parts[1:], lse[1:]):
            both = np.logaddexp(merged, part_lse)
            shift = np.where(both == -np.inf, 0, both) if variant == "one_by_one" else both
            y, merged = y * np.exp(merged - shift)[..., None] + part * np.exp(part_lse - shift)[..., None], both
    else:
        peak = 0 * lse.max(0) if variant == "no_shift" else lse.max(0)
        weights = np.exp(lse - peak)
        y = keep(keep(weights / weights.sum(0))[..., None] * parts).sum(0)
        merged = peak if variant == "lse_is_the_largest" else peak + np.log(weights.sum(0))
    return (y.astype(dtype), merged) if return_lse else y.astype(dtype)
