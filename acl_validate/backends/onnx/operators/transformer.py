"""Attention and rotary embedding, which ONNX has from opset 23."""

from typing import Any

from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.backends.onnx.table import refuse_if
from acl_validate.core.dtypes import FLOATS


@STANDARD.builder("attention", dtypes=NARROW_FLOATS, node="Attention", only={"causal": ["none", "top_left"]})
def attention(
    graph: Graph,
    q: Value,
    k: Value,
    v: Value,
    mask: Value | None,
    scale: float,
    causal: str,
    mask_dtype: str,
    softcap: float,
) -> Value:
    is_causal = int(causal != "none")
    return graph.node(
        "Attention", q, k, v, mask, scale=float(scale) or None, is_causal=is_causal, softcap=float(softcap)
    )


@STANDARD.builder("rotary_embedding", dtypes=FLOATS, node="RotaryEmbedding")
def rotary_embedding(
    graph: Graph, x: Value, cos: Value, sin: Value, positions: Value | None, interleaved: bool
) -> Value:
    refuse_if(positions is None and cos.ndim == 2, "without positions, ONNX takes a table for each batch")
    sizes: dict[str, Any] = {"rotary_embedding_dim": 2 * cos.shape[-1], "num_heads": x.shape[1]}
    return graph.node("RotaryEmbedding", x, cos, sin, positions, interleaved=int(interleaved), **sizes)
