"""Attention as it is served. The three forms differ only in where they find each sequence's keys."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic import ragged
from acl_validate.reference.arithmetic.attention import softmax_and_lse

Result = Array | tuple[Array, Array]


def cached_attention(return_lse: bool, **arguments: Any) -> Result:
    """`attention` of q (N, H, L, E) over the first seq_lens[n] slots of k_cache (N, G, S, E) and v_cache (N, G, S, F).

    The queries are the last L tokens of their sequence, so their keys are in the cache already. With t the distance
    from a query back to a key:

    - `causal` hides the keys with t < 0, and a `window` other than 0 those with |t| >= window.
    - A score is scaled, then capped if `softcap` is not 0, and then loses alibi_slopes[h] |t|.
    - sinks[h] is one more score of each query, neither scaled nor capped, whose value is zero.
    - An element of an 8-bit cache stands for its value times its `k_scale` or `v_scale`.
    - `return_lse` adds the output log(sum(exp(scores))), the sink included.

    A query that sees no key gives 0.
    """
    y, lse = (ragged.as_batch(part, len(arguments["q"])) for part in ragged.in_cache(**arguments).result())
    return (y, lse) if return_lse else y


def paged_attention(return_lse: bool, **arguments: Any) -> Result:
    """As `cached_attention`, with caches of (blocks, block size, G, features) and q of (T, H, E).

    Key j of sequence n is in slot j % block size of block block_table[n, j // block size], for j below seq_lens[n]. Its
    queries are those from cu_seqlens_q[n] up to cu_seqlens_q[n + 1]; without that input, just q[n].
    """
    y, lse = ragged.in_pages(**arguments).result()
    return (y, lse) if return_lse else y


def varlen_attention(return_lse: bool, **arguments: Any) -> Result:
    """As `cached_attention`, on sequences that are packed end to end: q is (T, H, E), k (S, G, E) and v (S, G, F).

    Sequence n has the queries from cu_seqlens_q[n] up to cu_seqlens_q[n + 1], and likewise its keys by cu_seqlens_k,
    which by default is the same. A sequence may be empty.
    """
    y, lse = ragged.packed(**arguments).result()
    return (y, lse) if return_lse else y


def merge_attention_states(partials: Array, lse: Array, return_lse: bool) -> Result:
    """Attention over all keys, from its results over parts of them: the sum of softmax(lse) partials along axis 0.

    partials is (parts, T, H, F) and lse (parts, T, H), in natural logarithms. A part that saw no key has an lse of
    -inf, and adds nothing. `return_lse` adds the output log(sum(exp(lse))).
    """
    shares, merged_lse = softmax_and_lse(np.moveaxis(lse, 0, -1))
    shares = np.moveaxis(shares, -1, 0)[..., None]
    y = np.where(lse[..., None] == -np.inf, 0, shares * partials).sum(0)
    return (y, merged_lse) if return_lse else y
