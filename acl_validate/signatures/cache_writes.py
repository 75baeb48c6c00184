"""Writing new keys and values to a KV cache. The outputs are both caches, whole."""

from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Flag
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.caches import CACHES, SCALES, cache_attributes, check_cache_type, stored_as
from acl_validate.signatures.rules.language_models import MODEL_FLOATS
from acl_validate.signatures.rules.requirements import require_shapes
from acl_validate.signatures.signature import Input, Output, Signature

_CACHE = cache_attributes(("tensor", "head", "channel"))


def _both_caches(k_cache: Shape, v_cache: Shape, heads_axis: int, options: dict[str, Any]) -> list[Output]:
    scales, dtype, cache_dtype = (options["k_scale"], options["v_scale"]), options["dtype"], options["cache_dtype"]
    check_cache_type((k_cache, v_cache), scales, heads_axis, dtype, cache_dtype, options["scale_per"])
    return [Output(cache, stored_as(dtype, cache_dtype)) for cache in (k_cache, v_cache)]


def _appended(k: Shape, v: Shape, k_cache: Shape, v_cache: Shape, **options: Any) -> list[Output]:
    is_pair = len(k) == 4 and k[:-1] == v[:-1]
    require(is_pair, f"k and v must be (N, G, L, E) and (N, G, L, F), not {shape_text(k)} and {shape_text(v)}")
    require(len(k_cache) == 4, f"k_cache must be (N, G, S, E), not {shape_text(k_cache)}")
    slots = k_cache[2]
    given = options | {"k_cache": k_cache, "v_cache": v_cache}
    require_shapes(given, k_cache=(*k[:2], slots, k[3]), v_cache=(*v[:2], slots, v[3]), offsets=k[:1])
    require(k[2] <= slots, f"{k[2]} new tokens do not fit a cache of {slots} slots")
    return _both_caches(k_cache, v_cache, 1, options)


# Token l of sequence n goes to slot offsets[n] + l, which wraps round if the cache is `circular`.
define(
    Signature(
        "kv_cache_write",
        ["k", "v", *CACHES, Input("offsets", dtype="int32"), *SCALES],
        {"circular": Flag(False), **_CACHE},
        dtypes=MODEL_FLOATS,
        output=_appended,
    )
)


def _scattered(k: Shape, v: Shape, k_cache: Shape, v_cache: Shape, **options: Any) -> list[Output]:
    is_pair = len(k) == 3 and k[:-1] == v[:-1]
    require(is_pair, f"k and v must be (T, G, E) and (T, G, F), not {shape_text(k)} and {shape_text(v)}")
    require(len(k_cache) == 4, f"k_cache must be (blocks, block size, G, E), not {shape_text(k_cache)}")
    given = options | {"k_cache": k_cache, "v_cache": v_cache}
    require_shapes(given, k_cache=(*k_cache[:2], *k[1:]), v_cache=(*k_cache[:2], *v[1:]), slot_mapping=k[:1])
    return _both_caches(k_cache, v_cache, 2, options)


# Token t goes to slot slot_mapping[t], counted through all blocks. -1 marks padding, which is not written.
define(
    Signature(
        "paged_cache_write",
        ["k", "v", *CACHES, Input("slot_mapping", dtype="int64"), *SCALES],
        _CACHE,
        dtypes=MODEL_FLOATS,
        output=_scattered,
    )
)
