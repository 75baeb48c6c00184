"""ONNX Runtime's nodes for attention. Their tensors are (batch, length, heads * features)."""

import itertools

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value, derived, joined, stacked
from acl_validate.importers.onnx.families.attention import by_head, heads_joined
from acl_validate.importers.onnx.families.fused import scaled_product
from acl_validate.importers.onnx.families.matrix import integer_product
from acl_validate.importers.onnx.nodes import Node, maps


def _parts(packed: Value, sizes: list[int]) -> list[Value]:
    """Along the last axis."""
    return [packed.part(-1, start, stop) for start, stop in itertools.pairwise([0, *itertools.accumulate(sizes)])]


def _added_to_scores(node: Node, q: Value, keys: int, mask: Value | None, bias: Value | None) -> Value | None:
    """A mask holds each sequence's length, or 1 for each key that is seen. A hidden key's score is lowered."""
    lowered, (batch, _, queries, _) = node.get("mask_filter_value", -10000.0), q.shape
    if mask is None:
        return bias
    need(mask.shape in ((batch,), (batch, keys), (batch, queries, keys)), "no operator has its form of mask")

    def penalties(like: Array, given: Array) -> Array:
        seen = np.arange(keys) < given[:, None] if given.ndim == 1 else given > 0
        return np.where(seen, 0, lowered).astype(like.dtype).reshape(batch, 1, -1, keys)

    found = derived((batch, 1, queries if mask.rank == 3 else 1, keys), penalties, q, mask)
    found = found.broadcast(batch, 1, queries, keys)
    return found if bias is None else node.call.one("add", x=found, y=bias)


def _attended(node: Node, q: Value, k: Value, v: Value, mask: Value | None, bias: Value | None) -> Value:
    causal = "top_left" if q.shape[2] == k.shape[2] else "bottom_right"
    attrs = {"scale": node.get("scale"), "causal": causal if node.get("unidirectional") else "none"}
    added = _added_to_scores(node, q, k.shape[2], mask, bias)
    return heads_joined(node.call.one("attention", attrs, q=q, k=k, v=v, mask=added))


def _self_attention(
    node: Node, projected: Value, mask: Value | None, past: Value | None, bias: Value | None
) -> list[Value]:
    """The output, and the keys and values stacked."""
    node.require_defaults(do_rotary=0, past_present_share_buffer=0, rotary_embedding_dim=0)
    sizes = node.get("qkv_hidden_sizes") or [projected.shape[-1] // 3] * 3
    q, k, v = (by_head(part, node.get("num_heads")) for part in _parts(projected, sizes))
    if past is not None:
        k, v = joined([past.at(0), k], 2), joined([past.at(1), v], 2)
    y = _attended(node, q, k, v, mask, bias)
    return [y, stacked([k, v])] if node.wants(1) else [y]


@maps("com.microsoft.Attention")
def _attention(node: Node) -> list[Value]:
    projected = node.call.one("fully_connected", x=node[0], weights=node[1].transposed(1, 0), bias=node.optional(2))
    return _self_attention(node, projected, node.optional(3), node.optional(4), node.optional(5))


@maps("com.microsoft.QAttention")
def _quantized_attention(node: Node) -> list[Value]:
    sums = integer_product(node, node[0], node[1], node.optional(6), node.optional(7))
    projected = scaled_product(node, sums, (node[3], node[4]), node[2])
    return _self_attention(node, projected, node.optional(5), node.optional(8), None)


@maps("com.microsoft.MultiHeadAttention")
def _multi_head_attention(node: Node) -> list[Value]:
    need(node[0].rank == 3 and node.optional(2), "its queries, keys and values are packed together")
    given = [node[0], node[1], node[2]]
    if (bias := node.optional(3)) is not None:
        sizes = [x.shape[-1] * (x.shape[1] if x.rank == 4 else 1) for x in given]
        # Keys and values that come by head are a cache, and have had their bias.
        given = [x if x.rank == 4 else node.call.one("add", x=x, y=own) for x, own in zip(given, _parts(bias, sizes))]
    q, k, v = (by_head(x, node.get("num_heads")) for x in given)
    if node.optional(6) is not None:
        k, v = joined([node[6], k], 2), joined([node[7], v], 2)
    return [_attended(node, q, k, v, node.optional(4), node.optional(5)), k, v]


def _rotated(node: Node, x: Value, cos: Value, sin: Value, positions: Value, interleaved: object) -> Value:
    """Positions are one for each token, or that of the first."""
    batch, _, length, _ = x.shape
    if positions.shape != (batch, length):
        positions = derived((length,), lambda first: first.item() + np.arange(length), positions)
    inputs = {"x": x, "cos": cos, "sin": sin, "positions": positions.broadcast(batch, length)}
    return node.call(Layer("rotary_embedding", inputs, {"interleaved": bool(interleaved)}))[0]


@maps("com.microsoft.RotaryEmbedding")
def _rotary_embedding(node: Node) -> list[Value]:
    node.require_defaults(scale=1.0, is_packed_batching=0)
    node.get("rotary_embedding_dim")  # the tables say the same
    x, cos = node[0], node[2]
    heads = node.get("num_heads") or x.shape[-1] // (2 * cos.shape[-1])
    y = _rotated(node, by_head(x, heads), cos, node[3], node[1], node.get("interleaved"))
    return [heads_joined(y) if x.rank == 3 else y]


def _written(past: Value | None, new: Value, starts: Value, length: int) -> Value:
    """A cache of that length: the past, and from each sequence's start its new keys or values."""
    shape = (*new.shape[:2], length, new.shape[3])

    def write(new: Array, starts: Array, *past: Array) -> Array:
        cache = np.zeros(shape, new.dtype)
        for sequence, start in enumerate(starts):
            if past:
                cache[sequence, :, :start] = past[0][sequence, :, :start]
            cache[sequence, :, start : start + new.shape[2]] = new[sequence]
        return cache

    return derived(shape, write, new, starts, *([past] if past else []))


@maps("com.microsoft.GroupQueryAttention")
def _group_query_attention(node: Node) -> list[Value]:
    node.require_defaults(qk_output=0, k_quant_type="NONE", v_quant_type="NONE", kv_cache_bit_width=0)
    node.require_defaults(sliding_window_cache=0, causal=1)
    need(node.get("smooth_softmax", -1) != 1, "no operator has its attribute smooth_softmax")
    node.get("qk_norm_epsilon"), node.get("q_norm_epsilon"), node.get("k_norm_epsilon")  # for inputs that are refused
    heads = [node.get("num_heads"), *[node.get("kv_num_heads")] * 2]
    if node.optional(1) is None:
        given = _parts(node[0], [count * node[0].shape[-1] // sum(heads) for count in heads])
    else:
        given = [node[0], node[1], node[2]]
    q, k, v = map(by_head, given, heads)
    (batch, _, length, _), past, total = q.shape, node.optional(3), node[6].data
    earlier = past.shape[2] if past else 0
    slots = earlier + length if total is None else max(earlier, total.item())
    # The input counts each sequence's keys less one. A first prompt is padded on the right, and starts at 0.
    starts = derived((batch,), lambda last: np.maximum(last.ravel() + 1 - length, 0), node[5])

    positions, interleaved = node.optional(9), node.get("rotary_interleaved")
    if node.get("do_rotary"):
        positions = positions or derived(
            (batch, length), lambda at: at[:, None] + np.arange(length), starts.cast("int64")
        )
        q, k = (_rotated(node, x, node[7], node[8], positions, interleaved) for x in (q, k))
    k, v = _written(past, k, starts, slots), _written(node.optional(4), v, starts, slots)

    sinks, seq_lens = node.optional(11), derived((batch,), lambda at: at + length, starts)
    inputs = {"q": q, "k_cache": k, "v_cache": v, "seq_lens": seq_lens, "sinks": sinks and sinks.cast("float32")}
    attrs = {"scale": node.get("scale"), "softcap": node.get("softcap"), "unused_slots": "finite"}
    attrs["window"] = max(node.get("local_window_size", -1), 0)
    return [heads_joined(node.call(Layer("cached_attention", inputs, attrs))[0]), k, v]
