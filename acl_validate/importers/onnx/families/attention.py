"""Attention and rotary embedding."""

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value, derived, joined
from acl_validate.importers.onnx.nodes import Node, maps


def by_head(value: Value, heads: int | None) -> Value:
    """(N, L, H * E) as (N, H, L, E)."""
    if value.rank != 3 or not heads:
        return value
    return value.reshaped(*value.shape[:2], heads, value.shape[2] // heads).transposed(0, 2, 1, 3)


def heads_joined(value: Value) -> Value:
    """(N, H, L, E) as (N, L, H * E)."""
    batch, heads, length, size = value.shape
    return value.transposed(0, 2, 1, 3).reshaped(batch, length, heads * size)


def _after(past: Value | None, new: Value) -> Value:
    return new if past is None else joined([past, new], 2)


@maps("Attention")
def _attention(node: Node) -> list[Value]:
    need(node.optional(6) is None, "attention has no length for each sequence")
    need(max(node.get(f"{side}_window_size", -1) for side in ("left", "right")) < 0, "attention has no sliding window")
    node.get("qk_matmul_output_mode")  # chooses a further output, for debugging
    q, mask, past = by_head(node[0], node.get("q_num_heads")), node.optional(3), node.optional(4)
    k, v = (_after(node.optional(at + 3), by_head(node[at], node.get("kv_num_heads"))) for at in (1, 2))
    need(mask is None or mask.shape[-1] == k.shape[2], "its mask is shorter than the keys")
    causal = "none"
    if node.get("is_causal"):
        cached = past.shape[2] if past else 0
        need(cached in (0, k.shape[2] - q.shape[2]), "its causal mask starts at neither corner")
        causal = "bottom_right" if cached else "top_left"
    attrs = {"scale": node.get("scale"), "softcap": node.get("softcap"), "causal": causal}
    then = heads_joined if node[0].rank == 3 else None
    return [*node.call(Layer("attention", {"q": q, "k": k, "v": v, "mask": mask}, attrs, then=then)), k, v]


@maps("RotaryEmbedding")
def _rotary_embedding(node: Node) -> Layer:
    x = by_head(node[0], node.get("num_heads"))
    half = (node.get("rotary_embedding_dim") or x.shape[3]) // 2
    cos, sin = (derived((*node[at].shape[:-1], half), lambda table: table[..., :half], node[at]) for at in (1, 2))
    inputs = {"x": x, "cos": cos, "sin": sin, "positions": node.optional(3)}
    then = heads_joined if node[0].rank == 3 else None
    return Layer("rotary_embedding", inputs, {"interleaved": bool(node.get("interleaved"))}, then=then)
