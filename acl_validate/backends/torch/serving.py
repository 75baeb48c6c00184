"""Attention as it is served: the CPU's flash attention, called for one sequence at a time. And writing to a cache."""

import itertools
import math
from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.rules.language_models import MODEL_FLOATS

_kernel = partial(implements, dtypes=MODEL_FLOATS, needs=["cpu", "eager"])


def _attended(
    sequences: Iterable[tuple[Tensor, ...]], slopes: Tensor | None, scale: float, causal: bool, window: int
) -> tuple[Tensor, Tensor]:
    """The output and the log-sum-exp, from each sequence's q, k and v. All have tokens on their first axis."""
    results = []
    for q, k, v in sequences:
        if k.shape != v.shape:
            raise Unsupported("flash attention needs one head size")
        if len(q):
            back = torch.arange(len(k) - len(q), len(k))[:, None] - torch.arange(len(k))
            bias = torch.zeros(1, *back.shape) if slopes is None else -slopes[:, None, None] * back.abs()
            mask = bias.masked_fill(((back < 0) & causal) | (back.abs() >= (window or math.inf)), -math.inf)[None]
            by_head = (tensor.transpose(0, 1)[None] for tensor in (q, k, v))
            flash = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
            results.append([part[0].transpose(0, 1) for part in flash(*by_head, attn_mask=mask, scale=scale or None)])
    y, lse = map(torch.cat, zip(*results))
    return y, lse


def _split(tokens: Tensor, starts: Tensor) -> list[Tensor]:
    return [tokens[start:stop] for start, stop in itertools.pairwise(starts.tolist())]


@_kernel("cached_attention")
def cached_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    seq_lens: Tensor | None,
    alibi_slopes: Tensor | None,
    scale: float,
    causal: bool,
    window: int,
    return_lse: bool,
) -> tuple[Tensor, ...]:
    lengths = [None] * len(q) if seq_lens is None else seq_lens.tolist()
    by_token = zip(q.transpose(1, 2), k_cache.transpose(1, 2), v_cache.transpose(1, 2), lengths)
    sequences = ((queries, k[:length], v[:length]) for queries, k, v, length in by_token)
    outputs = _attended(sequences, alibi_slopes, scale, causal, window)[: 1 + return_lse]
    return tuple(listed.unflatten(0, (len(q), -1)).transpose(1, 2) for listed in outputs)


@_kernel("paged_attention")
def paged_attention(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    block_table: Tensor,
    seq_lens: Tensor,
    cu_seqlens_q: Tensor | None,
    alibi_slopes: Tensor | None,
    scale: float,
    causal: bool,
    window: int,
    return_lse: bool,
) -> tuple[Tensor, ...]:
    queries = q.split(1) if cu_seqlens_q is None else _split(q, cu_seqlens_q)
    k, v = ([cache[row].flatten(0, 1)[:n] for row, n in zip(block_table, seq_lens)] for cache in (k_cache, v_cache))
    return _attended(zip(queries, k, v), alibi_slopes, scale, causal, window)[: 1 + return_lse]


@_kernel("varlen_attention")
def varlen_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor | None,
    alibi_slopes: Tensor | None,
    scale: float,
    causal: bool,
    window: int,
    return_lse: bool,
) -> tuple[Tensor, ...]:
    key_starts = cu_seqlens_q if cu_seqlens_k is None else cu_seqlens_k
    sequences = zip(_split(q, cu_seqlens_q), _split(k, key_starts), _split(v, key_starts))
    return _attended(sequences, alibi_slopes, scale, causal, window)[: 1 + return_lse]


@_kernel("merge_attention_states")
def merge_attention_states(partials: Tensor, lse: Tensor, return_lse: bool) -> tuple[Tensor, ...]:
    return ((lse.softmax(0)[..., None] * partials).sum(0).to(partials.dtype), lse.logsumexp(0))[: 1 + return_lse]


@_kernel("paged_cache_write")
def paged_cache_write(
    k: Tensor, v: Tensor, k_cache: Tensor, v_cache: Tensor, slot_mapping: Tensor
) -> tuple[Tensor, ...]:
    is_token, pairs = slot_mapping >= 0, ((k_cache, k), (v_cache, v))
    slots = slot_mapping[is_token]
    return tuple(cache.flatten(0, 1).index_copy(0, slots, new[is_token]).view(cache.shape) for cache, new in pairs)
