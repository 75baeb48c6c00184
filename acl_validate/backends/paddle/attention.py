"""Attention. On a CPU, Paddle composes it from its matrix product and softmax. Rotary embedding has no CPU kernel."""

from typing import Any

from paddle.nn import functional

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.core.errors import Unsupported


@kernel("attention", "softmax", only={"causal": ["none", "top_left"]})
def attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor, mask_dtype: str, scale: float, causal: str) -> Any:
    if mask is not None and causal != "none":
        raise Unsupported("Paddle documents that causal attention takes no mask")
    q, k, v = (item.transpose([0, 2, 1, 3]).contiguous() for item in (q, k, v))  # to (N, L, H, E)
    mask = None if mask is None else mask.reshape([1] * (4 - mask.ndim) + list(mask.shape))
    attended = functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=causal != "none", training=False, scale=scale or None, enable_gqa=True
    )
    return attended.transpose([0, 2, 1, 3])
