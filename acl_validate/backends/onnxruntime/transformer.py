"""Attention and rotary embedding, which ONNX has from opset 23."""

from typing import Any

from acl_validate.backends.onnxruntime.adapter import SINGLE, backend, run
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported


@backend.kernel("attention", dtypes=SINGLE, only={"causal": ["none", "top_left"]})
def attention(
    q: Array, k: Array, v: Array, mask: Array | None, scale: float, causal: str, mask_dtype: str, softcap: float
) -> Array:
    if mask is not None and mask.shape[-2:] != (q.shape[2], k.shape[2]):
        raise Unsupported("the runtime needs a mask with a row for each query and a column for each key")
    options: dict[str, Any] = {"scale": scale or None, "is_causal": int(causal != "none"), "softcap": softcap}
    return run("Attention", q, k, v, mask, opset=23, **options)


@backend.kernel("rotary_embedding", dtypes=SINGLE)
def rotary_embedding(x: Array, cos: Array, sin: Array, positions: Array | None, interleaved: bool) -> Array:
    if positions is None and cos.ndim == 2:
        raise Unsupported("without positions, ONNX takes a table for each batch")
    options = {"interleaved": int(interleaved), "rotary_embedding_dim": 2 * cos.shape[-1], "num_heads": x.shape[1]}
    return run("RotaryEmbedding", x, cos, sin, positions, opset=23, **options)
