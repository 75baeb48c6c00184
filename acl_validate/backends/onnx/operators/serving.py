"""Attention on a KV cache, and writing to one. ONNX has both from opset 24."""

from typing import Any

import numpy as np

from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD


# The specification hides padding with a mask, which would not hide NaN.
@STANDARD.builder(
    "cached_attention", dtypes=NARROW_FLOATS, node="Attention", since=24, only={"unused_slots": ["finite"]}
)
def cached_attention(
    graph: Graph,
    q: Value,
    k_cache: Value,
    v_cache: Value,
    seq_lens: Value | None,
    scale: float,
    causal: bool,
    softcap: float,
) -> Value:
    lengths = np.full(q.shape[0], k_cache.shape[2], np.int64) if seq_lens is None else graph.cast(seq_lens, np.int64)
    options: dict[str, Any] = {"scale": float(scale) or None, "is_causal": int(causal), "softcap": float(softcap)}
    return graph.node("Attention", q, k_cache, v_cache, None, None, None, lengths, **options)


@STANDARD.builder("kv_cache_write", dtypes=NARROW_FLOATS, node="TensorScatter")
def kv_cache_write(
    graph: Graph, k: Value, v: Value, k_cache: Value, v_cache: Value, offsets: Value, circular: bool
) -> tuple[Value, ...]:
    starts, mode = graph.cast(offsets, np.int64), "circular" if circular else "linear"
    pairs = (k_cache, k), (v_cache, v)
    return tuple(graph.node("TensorScatter", cache, new, starts, axis=2, mode=mode) for cache, new in pairs)
