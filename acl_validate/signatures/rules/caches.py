"""The types and scales of a KV cache, for the operators that read one and those that write one."""

from collections.abc import Sequence

from acl_validate.core.dtypes import DTYPES, FLOAT8S
from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Attribute, Choice
from acl_validate.signatures.rules.requirements import require_shapes
from acl_validate.signatures.signature import Input

EIGHT_BITS = ("int8", *FLOAT8S)


def stored_as(dtype: str, cache_dtype: str) -> str:
    return dtype if cache_dtype == "same" else cache_dtype


CACHES = (Input("k_cache", dtype=stored_as), Input("v_cache", dtype=stored_as))
# An element of an 8-bit cache stands for its value times its scale.
SCALES = (Input("k_scale", optional=True, dtype="float32"), Input("v_scale", optional=True, dtype="float32"))


def cache_attributes(granularities: Sequence[str]) -> dict[str, Attribute]:
    return {
        "cache_dtype": Choice("same", values=("same", *EIGHT_BITS, "float16", "bfloat16")),
        "scale_per": Choice("tensor", values=granularities, applies=lambda cache_dtype: cache_dtype in EIGHT_BITS),
    }


def scale_shape(cache: Shape, heads_axis: int, scale_per: str) -> Shape:
    heads, features = cache[heads_axis], cache[-1]
    return {"tensor": (1,), "head": (heads,), "channel": (heads, features), "token": cache[:-1]}[scale_per]


def check_cache_type(
    caches: tuple[Shape, Shape],
    scales: tuple[Shape | None, Shape | None],
    heads_axis: int,
    dtype: str,
    cache_dtype: str,
    scale_per: str,
) -> None:
    if cache_dtype not in EIGHT_BITS:
        require(scales == (None, None), f"k_scale and v_scale need a cache_dtype of {', '.join(EIGHT_BITS)}")
        require(scale_per == "tensor", "scale_per needs a cache_dtype of 8 bits")
        is_wide = DTYPES[dtype].storage.itemsize > 2
        require(cache_dtype == "same" or is_wide, f"cache_dtype={cache_dtype} needs dtype=float32; or write same")
        return
    require(None not in scales, f"cache_dtype={cache_dtype} needs k_scale and v_scale")
    for name, cache, scale in zip(("k_scale", "v_scale"), caches, scales):
        require_shapes({name: scale}, **{name: scale_shape(cache, heads_axis, scale_per)})
