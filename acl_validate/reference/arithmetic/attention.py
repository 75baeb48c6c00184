"""The steps of attention, for its reference and its bound, on blocks of queries that are small enough to hold."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from acl_validate.core.dtypes import Array

BLOCK = 1 << 20  # elements in the largest array of a block: 8 MB in float64


@dataclass(frozen=True)
class QueryBlock:
    """Some queries of some heads, with all the keys and values that they attend to."""

    at: tuple[slice, slice, slice]  # the batches, heads and queries: the block's place in the result
    q: Array
    k: Array
    v: Array
    mask: Array | None
    last_seen: Array | None  # under a causal rule, the last key that each query sees
    slopes: Array | None = None  # of ALiBi, whose bias is then part of the mask

    def masked(self, scores: Array) -> Array:
        return hide_unseen(scores, self.mask, self.last_seen)


def hide_unseen(scores: Array, mask: Array | None, last_seen: Array | None) -> Array:
    """The scores, with -inf for each key that is not seen."""
    if mask is not None and mask.dtype == bool:
        scores = np.where(mask, scores, -np.inf)
    elif mask is not None:
        scores = np.where(mask == -np.inf, -np.inf, scores + mask)
    if last_seen is not None:
        seen = np.arange(scores.shape[3]) <= last_seen[:, None]
        scores = np.where(seen, scores, -np.inf)
    return scores


def last_keys_seen(queries: int, keys: int, causal: str) -> Array | None:
    """Under a causal rule, the last key that each query sees."""
    if causal == "none":
        return None
    return np.arange(queries) + (keys - queries if causal == "bottom_right" else 0)


@dataclass(frozen=True)
class Attention:
    """Sequences of one length: q is (N, H, L, E), k is (N, G, S, E) and v is (N, G, S, F).

    For `window` and `alibi_slopes`, the queries are the last L of the S tokens.
    """

    q: Array
    k: Array
    v: Array
    scale: float  # spelt out: see `score_scale`
    causal: str
    softcap: float
    mask: Array | None = None
    window: int = 0
    sinks: Array | None = None
    alibi_slopes: Array | None = None
    dequantized: bool = False  # whether k and v are products of codes and scales, which a kernel must round

    def result(self) -> tuple[Array, Array]:
        """The output, and the log-sum-exp of each query's scores."""
        y, lse = np.empty((*self.q.shape[:3], self.v.shape[3])), np.empty(self.q.shape[:3])
        for block in self.blocks():
            scores = block.masked(capped(self.scale * (block.q @ block.k.mT), self.softcap))
            weights, lse[block.at] = softmax_and_lse(scores)
            y[block.at] = weights @ block.v
        return y, lse

    def blocks(self) -> Iterator[QueryBlock]:
        """Every query once. A small problem is one block, and no block is less than one query."""
        batches, heads, queries, _ = self.q.shape
        keys, features = self.k.shape[2], max(self.k.shape[3], self.v.shape[3])
        query_size = max(keys, features)
        head_size = max(queries * query_size, keys * features)

        group_of_head = np.arange(heads) // (heads // self.k.shape[1])
        last_seen = last_keys_seen(queries, keys, self.causal)
        mask = None if self.mask is None else np.broadcast_to(self.mask, (batches, heads, queries, keys))

        places = itertools.product(runs(batches, heads * head_size), runs(heads, head_size), runs(queries, query_size))
        for at in places:
            some_batches, some_heads, some_queries = at
            block = QueryBlock(
                at,
                self.q[at],
                _for_each_head(self.k[some_batches], group_of_head[some_heads]),
                _for_each_head(self.v[some_batches], group_of_head[some_heads]),
                None if mask is None else mask[at],
                None if last_seen is None else last_seen[some_queries],
            )
            if self.window or self.alibi_slopes is not None:
                block = self._masked_by_distance(block)
            yield block if self.sinks is None else _with_sink(block, self.sinks[some_heads])

    def _masked_by_distance(self, block: QueryBlock) -> QueryBlock:
        """The window and ALiBi as a mask. No operator has them and a mask of its own."""
        _, some_heads, some_queries = block.at
        queries, keys = self.q.shape[2], self.k.shape[2]
        distance = abs(np.arange(keys - queries, keys)[some_queries, None] - np.arange(keys))
        in_window = distance < (self.window or np.inf)
        if self.alibi_slopes is None:
            return replace(block, mask=in_window)
        slopes = self.alibi_slopes[some_heads, None, None]
        return replace(block, mask=np.where(in_window, -slopes * distance, -np.inf), slopes=slopes)


def _with_sink(block: QueryBlock, sinks: Array) -> QueryBlock:
    """A sink is one more key, put first. It and its value are zero, and the mask gives it its score."""
    mask = np.zeros((*block.q.shape[1:3], block.k.shape[2] + 1))
    mask[..., 0] = sinks[:, None]
    if block.mask is not None:
        mask[..., 1:] = np.where(block.mask, 0, -np.inf) if block.mask.dtype == bool else block.mask
    k, v = (np.insert(tensor, 0, 0.0, axis=2) for tensor in (block.k, block.v))
    last_seen = None if block.last_seen is None else np.maximum(block.last_seen + 1, 0)
    return replace(block, k=k, v=v, mask=mask, last_seen=last_seen)


def runs(count: int, size: int) -> list[slice]:
    """Cut `count` things of `size` elements each into runs that fit a block."""
    step = max(BLOCK // max(size, 1), 1)
    return [slice(start, start + step) for start in range(0, count, step)]


def _for_each_head(shared: Array, groups: Array) -> Array:
    """The key or value heads that `groups` lists. A single one may be huge, so it is not copied but broadcasts."""
    first, last = groups[0], groups[-1]
    return shared[:, first : first + 1] if first == last else np.take(shared, groups, axis=1)


def score_scale(scale: float, features: int) -> float:
    return scale or 1 / math.sqrt(features)


def capped(scores: Array, softcap: float) -> Array:
    return softcap * np.tanh(scores / softcap) if softcap else scores


def probabilities(scores: Array) -> Array:
    """The softmax along the keys, and zeros for a query that sees none."""
    return softmax_and_lse(scores)[0]


def softmax_and_lse(scores: Array) -> tuple[Array, Array]:
    """Along the last axis. Where all scores are -inf, zeros and -inf."""
    top = scores.max(-1, keepdims=True)
    weights = np.exp(scores - np.where(top == -np.inf, 0.0, top))
    total = np.maximum(weights.sum(-1, keepdims=True), 1)
    return weights / total, (top + np.log(total))[..., 0]
