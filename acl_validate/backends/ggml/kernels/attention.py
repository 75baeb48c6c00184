"""Flash attention and rotary embedding, called as llama.cpp calls them."""

import math

import numpy as np

from acl_validate.backends.ggml.graph import Graph
from acl_validate.backends.ggml.table import FLOATS, HALVES, implements
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

_PRECISION_F32 = 10
_PAIRS_OF_NEIGHBOURS, _PAIRS_OF_HALVES = 0, 2


def _flash(
    graph: Graph, q: Array, k: Array, v: Array, mask: Array | None, scale: float, softcap: float, sinks: Array | None
) -> Array:
    """The queries and the result are float32 whatever the cache is, and the mask is float16."""
    batch, heads, queries, features = q.shape
    tensors = graph.as_float32(q), graph.tensor(k), graph.tensor(v), None if mask is None else graph.tensor(mask)
    result = graph.flash_attn_ext(*tensors, scale or 1 / math.sqrt(features), 0.0, softcap)
    graph.library.call("flash_attn_ext_set_prec", result, _PRECISION_F32, returns=None)
    if sinks is not None:
        graph.library.call("flash_attn_ext_add_sinks", result, graph.tensor(sinks), returns=None)
    by_query = graph.run(graph.converted(result, str(q.dtype)), (batch, queries, heads, v.shape[-1]), q.dtype)
    return by_query.swapaxes(1, 2)


def _hiding(seen: Array) -> Array:
    return np.where(seen, np.float16(0), np.float16(-np.inf))


@implements("attention", dtypes=FLOATS)
def attention(
    graph: Graph,
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None,
    scale: float,
    causal: str,
    softcap: float,
    mask_dtype: str,
) -> Array:
    queries, keys = q.shape[2], k.shape[2]
    if mask is not None:
        if mask.dtype not in (np.bool_, np.float16):
            raise Unsupported("ggml's masks are float16")
        mask = np.broadcast_to(_hiding(mask) if mask_dtype == "bool" else mask, (*mask.shape[:-2], queries, keys))
    if causal != "none":
        seen = np.tri(queries, keys, keys - queries if causal == "bottom_right" else 0, bool)
        mask = np.where(seen, np.float16(0) if mask is None else mask, np.float16(-np.inf))
    return _flash(graph, q, k, v, mask, scale, softcap, None)


@implements("cached_attention", dtypes=FLOATS, only={"unused_slots": ["finite"]})
def cached_attention(
    graph: Graph,
    q: Array,
    k_cache: Array,
    v_cache: Array,
    seq_lens: Array | None,
    sinks: Array | None,
    scale: float,
    causal: bool,
    window: int,
    softcap: float,
) -> Array:
    """llama.cpp says everything about lengths and order with the mask, and keeps its unused slots finite."""
    queries, slots = q.shape[2], np.arange(k_cache.shape[2])
    lengths = np.reshape(len(slots) if seq_lens is None else seq_lens, (-1, 1, 1, 1))
    distances = (lengths - queries + np.arange(queries)[:, None]) - slots
    seen = (slots < lengths) & ((distances >= 0) | (not causal)) & ((abs(distances) < window) | (not window))
    return _flash(graph, q, k_cache, v_cache, _hiding(seen), scale, softcap, sinks)


@implements("rope", dtypes=HALVES, only={"scaling": ("none", "linear", "yarn")})
def rope(
    graph: Graph,
    x: Array,
    positions: Array,
    base: float,
    rotary_dim: int,
    interleaved: bool,
    scaling: str,
    factor: float,
    original_context: int,
    beta_fast: float,
    beta_slow: float,
    attention_factor: float,
) -> Array:
    batch, heads, tokens, features = x.shape
    if features % 2:
        raise Unsupported("ggml copies the features that it does not rotate in pairs")
    by_token = graph.tensor(x.swapaxes(1, 2).reshape(batch * tokens, heads, features))
    gain = attention_factor / (1 + 0.1 * math.log(factor)) if attention_factor else 1.0  # ggml applies YaRN's own too
    pairs = _PAIRS_OF_NEIGHBOURS if interleaved else _PAIRS_OF_HALVES
    rotated = graph.rope_ext(
        *(by_token, graph.tensor(positions.astype(np.int32).ravel()), None),
        *(rotary_dim or features, pairs, original_context),
        *(base, 1 / factor, float(scaling == "yarn"), gain, beta_fast, beta_slow),
    )
    return graph.run(rotated, (batch, tokens, heads, features), x.dtype).swapaxes(1, 2)
