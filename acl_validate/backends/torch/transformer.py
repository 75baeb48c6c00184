"""Attention and rotary embedding."""

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.errors import Unsupported


@implements("attention", dtypes=FLOATS, strided=True, only={"causal": ["none", "top_left"]})
def attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float, causal: str, mask_dtype: str
) -> Tensor:
    if mask is not None and causal != "none":
        raise Unsupported("torch takes a mask or is_causal, not both")
    options = {"is_causal": causal != "none", "scale": scale or None, "enable_gqa": q.shape[1] != k.shape[1]}
    return functional.scaled_dot_product_attention(q, k, v, mask, **options)


@implements("rotary_embedding", dtypes=FLOATS, strided=True)
def rotary_embedding(x: Tensor, cos: Tensor, sin: Tensor, positions: Tensor | None, interleaved: bool) -> Tensor:
    tables = [cos, sin]
    if positions is None:
        tables = [table.expand(len(x), -1, -1) for table in tables]
    options = {"interleaved": interleaved, "rotary_embedding_dim": 2 * cos.shape[-1]}
    return torch.onnx.ops.rotary_embedding(x, *tables, positions, **options)
