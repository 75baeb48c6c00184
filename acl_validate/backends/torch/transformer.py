"""Attention and rotary embedding."""

import torch
from torch.nn import functional

from acl_validate.backends.torch.adapter import array, declare, tensor
from acl_validate.core.dtypes import FLOATS, Array
from acl_validate.core.errors import Unsupported


@declare("attention", dtypes=FLOATS, strided=True, only={"causal": ["none", "top_left"]})
def attention(q: Array, k: Array, v: Array, mask: Array | None, scale: float, causal: str, mask_dtype: str) -> Array:
    if mask is not None and causal != "none":
        raise Unsupported("torch takes a mask or is_causal, not both")
    options = {"is_causal": causal != "none", "scale": scale or None, "enable_gqa": q.shape[1] != k.shape[1]}
    return array(functional.scaled_dot_product_attention(*map(tensor, (q, k, v, mask)), **options))


@declare("rotary_embedding", dtypes=FLOATS, strided=True)
def rotary_embedding(x: Array, cos: Array, sin: Array, positions: Array | None, interleaved: bool) -> Array:
    tables = [tensor(table) for table in (cos, sin)]
    if positions is None:
        tables = [table.expand(len(x), -1, -1) for table in tables]
    options = {"interleaved": interleaved, "rotary_embedding_dim": 2 * cos.shape[-1]}
    return array(torch.onnx.ops.rotary_embedding(tensor(x), *tables, tensor(positions), **options))
