"""Attention."""

from jax import Array, nn

from acl_validate.backends.jax.table import traced
from acl_validate.core.errors import Unsupported


@traced("attention", only={"causal": ["none", "top_left"]})
def attention(q: Array, k: Array, v: Array, mask: Array | None, scale: float, causal: str, mask_dtype: str) -> Array:
    if v.shape != k.shape:
        raise Unsupported("dot_product_attention needs keys and values of one shape")
    added, seen = (None, mask) if mask_dtype == "bool" else (mask, None)
    q, k, v = (tensor.swapaxes(1, 2) for tensor in (q, k, v))
    return nn.dot_product_attention(q, k, v, added, seen, scale=scale or None, is_causal=causal != "none").swapaxes(
        1, 2
    )
