"""The CPU plug-in's PagedAttention. It is no row of the table, since its caches must be inputs in its own layout."""

from typing import TYPE_CHECKING, Any

import numpy as np
import openvino.opset15 as ops
from openvino import Node
from openvino.op import _PagedAttentionExtension

from acl_validate.backends.openvino.model import infer, model_of
from acl_validate.backends.openvino.nodes import real
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

if TYPE_CHECKING:
    from acl_validate.backends.openvino.adapter import OpenVINO

_BLOCK_SIZE = 32  # the only one that the plug-in takes


def offer_paged_attention(backend: "OpenVINO") -> None:
    @backend.kernel("paged_attention", dtypes=["float32"])
    def paged_attention(
        q: Array,
        k_cache: Array,
        v_cache: Array,
        block_table: Array,
        seq_lens: Array,
        cu_seqlens_q: Array | None,
        sinks: Array | None,
        alibi_slopes: Array | None,
        scale: float,
        window: int,
        unused_slots: str,
    ) -> Array:
        query_counts = np.ones(len(q), np.int32) if cu_seqlens_q is None else np.diff(cu_seqlens_q)
        is_active = query_counts > 0
        feeds = _feeds(q, k_cache, v_cache, block_table[is_active], seq_lens[is_active], query_counts[is_active])

        def build(**inputs: Node) -> Any:
            options = _options(scale or q.shape[2] ** -0.5, window, alibi_slopes, int(seq_lens.max()), sinks)
            node = _node(*inputs.values(), *options)
            for name, cache in (("k", k_cache), ("v", v_cache)):
                node.get_rt_info()[f"num_{name}_heads"], node.get_rt_info()[f"{name}_head_size"] = cache.shape[2:]
            return node.output(0)

        model = model_of(build, tuple((name, (-1, *x.shape[1:]), x.dtype) for name, x in feeds.items()), {})
        model.set_rt_info("f32", ["runtime_options", "KV_CACHE_PRECISION"])  # by default it is 8 bits, packed
        return infer(backend.load(model, feeds), feeds)[0].reshape(*q.shape[:2], -1)


def _node(*inputs: Node) -> Node:
    try:
        return _PagedAttentionExtension([given.output(0) for given in inputs])
    except RuntimeError as error:
        if f"but it has {len(inputs)}" not in str(error):
            raise
        raise Unsupported("this version's PagedAttention has other inputs than that of 2026.5") from None


def _feeds(
    q: Array, k_cache: Array, v_cache: Array, block_table: Array, seq_lens: Array, query_counts: Array
) -> dict[str, Array]:
    """Each sequence is copied to blocks of the plug-in's size, which lie in reverse order. The node writes the queries'
    own keys and values to the cache, so it is given them again."""
    block_size, page_counts = k_cache.shape[1], -(-seq_lens // _BLOCK_SIZE)

    def fetched(cache: Array, sequences: Array, positions: Array) -> Array:
        positions = np.minimum(positions, block_table.shape[1] * block_size - 1)
        return cache[block_table[sequences, positions // block_size], positions % block_size]

    of_query, query = _numbered(query_counts)
    past_lens = seq_lens - query_counts
    k, v = (fetched(cache, of_query, past_lens[of_query] + query) for cache in (k_cache, v_cache))
    of_page, page = (numbers[::-1, None] for numbers in _numbered(page_counts))
    positions = page * _BLOCK_SIZE + np.arange(_BLOCK_SIZE)
    k_blocks, v_blocks = (fetched(cache, of_page, positions).swapaxes(1, 2).copy() for cache in (k_cache, v_cache))

    tokens = {name: tensor.reshape(len(q), -1) for name, tensor in (("query", q), ("key", k), ("value", v))}
    indices = {
        "past_lens": past_lens,
        "subsequence_begins": np.cumsum([0, *query_counts]),
        "block_indices": np.arange(len(page))[::-1],
        "block_indices_begins": np.cumsum([0, *page_counts]),
    }
    caches = {"key_cache": k_blocks, "value_cache": v_blocks}
    return tokens | caches | {name: numbers.astype(np.int32) for name, numbers in indices.items()}


def _numbered(counts: Array) -> tuple[Array, Array]:
    """For each thing that is counted: its sequence, and its place there."""
    sequences = np.repeat(np.arange(len(counts)), counts)
    return sequences, np.arange(len(sequences)) - (np.cumsum(counts) - counts)[sequences]


def _options(scale: float, window: int, slopes: Array | None, longest: int, sinks: Array | None) -> list[Node]:
    """The node's other inputs, in order. An empty one switches its feature off."""

    def whole(values: Any) -> Node:
        return ops.constant(np.array(values, np.int32))

    scores = [real(scale), whole(window), real([] if slopes is None else slopes), whole(longest), whole([])]
    block_rotation = [whole([]), whole([]), real([])]
    sparse_attention = [real([]), whole(0), whole(0)]
    sink_scores = real(np.zeros((0, 0, 0, 0)) if sinks is None else sinks.reshape(1, -1, 1, 1))
    eviction = [whole(0), whole([]), whole([]), whole([])]
    token_masks = [whole([]), ops.constant(np.array([], np.uint8)), whole([])]
    return [*scores, *block_rotation, *sparse_attention, sink_scores, *eviction, *token_masks]
