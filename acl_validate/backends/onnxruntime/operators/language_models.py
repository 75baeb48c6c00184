"""The runtime's own nodes for the layers of language models."""

from typing import Any

import numpy as np

from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.table import refuse_if
from acl_validate.backends.onnxruntime.operators import CONTRIB, OWN, SINGLE

_WITH_BFLOAT16 = (*SINGLE, "bfloat16")
_SCALED_PER = {"tensor": "PER_TENSOR", "channel": "PER_CHANNEL"}

OWN.limit("cached_attention", dtypes=SINGLE, opset=24)
OWN.limit("kv_cache_write", dtypes=_WITH_BFLOAT16, opset=24)


def _skip_norm(
    graph: Graph, node: str, x: Value, *inputs: Value | None, epsilon: float, return_sum: bool
) -> tuple[Value, ...]:
    outputs = graph.nodes(node, x, *inputs, outputs=4 if return_sum else 1, domain=CONTRIB, epsilon=float(epsilon))
    return outputs[::3]  # the statistics lie between the result and the sum


def _gain(graph: Graph, x: Value, scale: Value | None) -> Value:
    return graph.constant(np.ones(x.shape[-1:], x.dtype)) if scale is None else scale


@OWN.builder("add_rms_norm", dtypes=_WITH_BFLOAT16, only={"rank": [2, 3]})
def add_rms_norm(
    graph: Graph, x: Value, residual: Value, scale: Value | None, x_bias: Value | None, epsilon: float, return_sum: bool
) -> tuple[Value, ...]:
    inputs = x, residual, _gain(graph, x, scale), x_bias
    return _skip_norm(graph, "SkipSimplifiedLayerNormalization", *inputs, epsilon=epsilon, return_sum=return_sum)


@OWN.builder("add_layer_norm", dtypes=_WITH_BFLOAT16, only={"rank": [2, 3]})
def add_layer_norm(
    graph: Graph,
    x: Value,
    residual: Value,
    scale: Value | None,
    bias: Value | None,
    x_bias: Value | None,
    epsilon: float,
    return_sum: bool,
) -> tuple[Value, ...]:
    inputs = x, residual, _gain(graph, x, scale), bias, x_bias
    return _skip_norm(graph, "SkipLayerNormalization", *inputs, epsilon=epsilon, return_sum=return_sum)


@OWN.builder("rotary_embedding", name="com.microsoft", dtypes=SINGLE)
def rotary_embedding(
    graph: Graph, x: Value, cos: Value, sin: Value, positions: Value | None, interleaved: bool
) -> Value:
    refuse_if(positions is None, "the node needs positions")
    sizes: dict[str, Any] = {"rotary_embedding_dim": 2 * cos.shape[-1], "num_heads": x.shape[1]}
    return graph.node("RotaryEmbedding", x, positions, cos, sin, domain=CONTRIB, interleaved=int(interleaved), **sizes)


@OWN.builder("causal_conv1d", dtypes=["float32"])
def causal_conv1d(
    graph: Graph, x: Value, weights: Value, bias: Value | None, state: Value | None, activation: str, return_state: bool
) -> tuple[Value, ...]:
    inputs = x, graph.reshape(weights, (weights.shape[0], 1, weights.shape[1])), bias, state
    outputs = graph.nodes("CausalConvWithState", *inputs, outputs=2, domain=CONTRIB, activation=activation)
    return outputs[: 1 + return_state]


@OWN.builder(
    "cached_attention",
    name="GroupQueryAttention",
    dtypes=SINGLE,
    only={"causal": [True], "cache_dtype": ["same", "int8"], "scale_per": list(_SCALED_PER)},
)
def group_query_attention(
    graph: Graph,
    q: Value,
    k_cache: Value,
    v_cache: Value,
    seq_lens: Value | None,
    sinks: Value | None,
    k_scale: Value | None,
    v_scale: Value | None,
    scale: float,
    window: int,
    softcap: float,
    cache_dtype: str,
    scale_per: str,
    unused_slots: str,
) -> Value:
    """The node appends the queries' own keys and values to the cache, so it is given them again."""
    (sequences, heads, queries, features), (_, groups, slots, _) = q.shape, k_cache.shape
    refuse_if(features % 8 or v_cache.shape != k_cache.shape, "keys and values need one head size, a multiple of 8")
    lengths = graph.constant(np.full(sequences, slots, np.int32)) if seq_lens is None else seq_lens
    k_scale, v_scale = (
        s and graph.reshape(s, (1, groups, 1, features) if s.ndim == 2 else (1,)) for s in (k_scale, v_scale)
    )
    pairs = (k_cache, k_scale), (v_cache, v_scale)
    new = [graph.cast(_last_tokens(graph, cache, scales, lengths, queries), q.dtype) for cache, scales in pairs]

    inputs: list[Any] = [*(_by_token(graph, tensor) for tensor in (q, *new)), k_cache, v_cache]
    inputs += [graph.node("Sub", lengths, np.array(1, np.int32)), graph.node("ReduceMax", lengths, keepdims=0)]
    inputs += [None] * 4 + [sinks and graph.cast(sinks, q.dtype), k_scale, v_scale]
    if queries > 1 and sequences > 1:  # without `query_seqlens` it takes a chunk of just one sequence
        inputs += [None, None, np.full(sequences, queries, np.int32)]
    options: dict[str, Any] = {"num_heads": heads, "kv_num_heads": groups, "local_window_size": window or None}
    options |= {"scale": float(scale) or None, "softcap": float(softcap)}
    if cache_dtype == "int8":
        options |= dict.fromkeys(("k_quant_type", "v_quant_type"), _SCALED_PER[scale_per]) | {"kv_cache_bit_width": 8}
    y, *_ = graph.nodes("GroupQueryAttention", *inputs, outputs=3, domain=CONTRIB, **options)
    y = y.known_as((sequences, queries, heads * features), q.dtype)
    return graph.transpose(graph.reshape(y, (sequences, queries, heads, features)), (0, 2, 1, 3))


def _last_tokens(graph: Graph, cache: Value, scales: Value | None, lengths: Value, count: int) -> Value:
    """The real values of each sequence's last tokens."""
    sequences, groups, _, features = cache.shape
    steps_back = np.broadcast_to(np.arange(-count, 0)[:, None], (groups, count, features))
    slots = graph.node("Add", graph.reshape(graph.cast(lengths, np.int64), (sequences, 1, 1, 1)), int64s(steps_back))
    tokens = graph.node("GatherElements", cache, slots, axis=2)
    return tokens if scales is None else graph.node("Mul", graph.cast(tokens, np.float32), scales)


def _by_token(graph: Graph, by_head: Value) -> Value:
    sequences, heads, tokens, features = by_head.shape
    return graph.reshape(graph.transpose(by_head, (0, 2, 1, 3)), (sequences, tokens, heads * features))
