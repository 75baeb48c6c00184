"""The type of a KV cache, with its scales, and the size of its blocks."""

from acl_validate.core.shapes import Shape
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.signatures.rules.caches import EIGHT_BITS, scale_shape

BLOCK_SIZES = (16, 16, 16, 1, 4, 8, 32, 64, 128, 256, 48)


def caches(d: Draw, k_cache: Shape, v_cache: Shape, heads_axis: int) -> Columns:
    narrower = ("float16", "bfloat16") if d.dtype.name == "float32" else ()
    eight_bits = EIGHT_BITS if "k_scale" in d.kernel.takes else ()
    cache_dtype = d.attr("cache_dtype", ("same",) * 6 + eight_bits[:2] + eight_bits + narrower)
    row = {"k_cache": k_cache, "v_cache": v_cache, "cache_dtype": cache_dtype}
    if cache_dtype not in EIGHT_BITS:
        return row
    scale_per = d.attr("scale_per")
    k_scale, v_scale = (scale_shape(cache, heads_axis, scale_per) for cache in (k_cache, v_cache))
    return row | {"scale_per": scale_per, "k_scale": k_scale, "v_scale": v_scale}
