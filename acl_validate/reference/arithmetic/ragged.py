"""Attention over sequences of unequal lengths, as a dense batch for each length. No unused slot is ever read."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import require
from acl_validate.reference.arithmetic.attention import Attention, score_scale
from acl_validate.reference.arithmetic.caches import cache_scales, checked_lengths, checked_starts


@dataclass(frozen=True)
class Ragged:
    """The queries of all sequences in one list, (T, H, E), and a way to fetch their keys and values."""

    q: Array
    query_starts: Array  # (N + 1)
    key_counts: Array  # (N)
    k: Array
    v: Array
    fetch: Callable[[Array, Array, int], Array]  # (k or v, some sequences, their count of keys) -> (n, G, S, features)
    options: Mapping[str, Any]

    def batches(self) -> Iterator[tuple[Array, Attention]]:
        """Each with the places of its queries in the list, (n, L). Sequences with no query or no key are left out."""
        options, query_counts = self.options, np.diff(self.query_starts)
        kinds = query_counts * (self.key_counts.max() + 1) + self.key_counts
        for kind in np.unique(kinds[(query_counts > 0) & (self.key_counts > 0)]):
            sequences = np.flatnonzero(kinds == kind)
            queries, keys = query_counts[sequences[0]], self.key_counts[sequences[0]]
            places = self.query_starts[sequences, None] + np.arange(queries)
            attention = Attention(
                self.q[places].swapaxes(1, 2),
                self.fetch(self.k, sequences, keys),
                self.fetch(self.v, sequences, keys),
                score_scale(options["scale"], self.q.shape[2]),
                "bottom_right" if options["causal"] else "none",
                options["softcap"],
                window=options["window"],
                sinks=options["sinks"],
                alibi_slopes=options["alibi_slopes"],
                dequantized=options.get("k_scale") is not None,
            )
            yield places, attention

    def result(self) -> tuple[Array, Array]:
        """The output, (T, H, F), and the log-sum-exp, (T, H)."""
        y, sinks = np.zeros((*self.q.shape[:2], self.v.shape[-1])), self.options["sinks"]
        lse = np.full(self.q.shape[:2], -np.inf if sinks is None else sinks)
        for places, attention in self.batches():
            y[places], lse[places] = (part.swapaxes(1, 2) for part in attention.result())
        return y, lse


def as_list(batched: Array) -> Array:
    """(N, H, L, ...) as (N L, H, ...)."""
    return batched.swapaxes(1, 2).reshape(-1, batched.shape[1], *batched.shape[3:])


def as_batch(listed: Array, sequences: int) -> Array:
    """(N L, H, ...) as (N, H, L, ...)."""
    return listed.reshape(sequences, -1, *listed.shape[1:]).swapaxes(1, 2)


def _real_values(k_cache: Array, v_cache: Array, heads_axis: int, options: Mapping[str, Any]) -> tuple[Array, Array]:
    if options["k_scale"] is None:
        return k_cache, v_cache
    k_scale, v_scale = (
        cache_scales(options[name], heads_axis, options["scale_per"]) for name in ("k_scale", "v_scale")
    )
    return k_cache * k_scale, v_cache * v_scale


def in_cache(q: Array, k_cache: Array, v_cache: Array, seq_lens: Array | None, **options: Any) -> Ragged:
    def fetch(cache: Array, sequences: Array, keys: int) -> Array:
        return cache[:, :, :keys] if len(sequences) == len(cache) else cache[sequences, :, :keys]

    batch, queries, slots = len(q), q.shape[2], k_cache.shape[2]
    lengths = np.full(batch, slots) if seq_lens is None else checked_lengths(seq_lens, slots)
    k, v = _real_values(k_cache, v_cache, 1, options)
    return Ragged(as_list(q), np.arange(batch + 1) * queries, lengths, k, v, fetch, options)


def in_pages(
    q: Array,
    k_cache: Array,
    v_cache: Array,
    block_table: Array,
    seq_lens: Array,
    cu_seqlens_q: Array | None,
    **options: Any,
) -> Ragged:
    def fetch(cache: Array, sequences: Array, keys: int) -> Array:
        page, slot = np.divmod(np.arange(keys), block_size)
        return cache[block_table[sequences][:, page], slot].swapaxes(1, 2)

    blocks, block_size = k_cache.shape[:2]
    lengths = checked_lengths(seq_lens, block_table.shape[1] * block_size)
    in_use = block_table[np.arange(block_table.shape[1]) * block_size < lengths[:, None]]
    require(((in_use >= 0) & (in_use < blocks)).all(), f"block_table must name blocks from 0 to {blocks - 1}")
    starts = np.arange(len(q) + 1) if cu_seqlens_q is None else checked_starts("cu_seqlens_q", cu_seqlens_q, len(q))
    return Ragged(q, starts, lengths, *_real_values(k_cache, v_cache, 2, options), fetch, options)


def packed(q: Array, k: Array, v: Array, cu_seqlens_q: Array, cu_seqlens_k: Array | None, **options: Any) -> Ragged:
    def fetch(tokens: Array, sequences: Array, keys: int) -> Array:
        return tokens[key_starts[sequences, None] + np.arange(keys)].swapaxes(1, 2)

    query_starts = checked_starts("cu_seqlens_q", cu_seqlens_q, len(q))
    key_starts = query_starts if cu_seqlens_k is None else checked_starts("cu_seqlens_k", cu_seqlens_k, len(k))
    return Ragged(q, query_starts, np.diff(key_starts), k, v, fetch, options)
