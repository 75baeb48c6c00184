"""Attention."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import rank_of, real, shape_of
from acl_validate.backends.openvino.table import FACTORS, builder
from acl_validate.core.errors import Unsupported


@builder("attention", lowers=FACTORS, only={"causal": ["none", "top_left"]})
def attention(q: Node, k: Node, v: Node, mask: Node | None, scale: float, causal: str, mask_dtype: str) -> Node:
    if shape_of(k)[1] not in (1, shape_of(q)[1]):
        raise Unsupported("ScaledDotProductAttention broadcasts heads, but does not group them")
    if mask is not None and causal != "none":
        raise Unsupported("ScaledDotProductAttention ignores the mask when it is causal")
    if mask is not None and rank_of(mask) < 2:
        raise Unsupported("ScaledDotProductAttention takes a mask of two axes or more")
    return ops.scaled_dot_product_attention(q, k, v, mask, real(scale) if scale else None, causal != "none")
