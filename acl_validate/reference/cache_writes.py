"""Writing new keys and values to a KV cache."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import require
from acl_validate.reference.arithmetic.caches import cache_scales


def kv_cache_write(
    k: Array, v: Array, k_cache: Array, v_cache: Array, offsets: Array, circular: bool, **options: Any
) -> tuple[Array, Array]:
    """Both caches, (N, G, S, features), with token l of k and v, (N, G, L, features), in slot offsets[n] + l.

    In a `circular` cache the slot is taken modulo S. An 8-bit cache gets each value divided by its scale, held to the
    type's range, and rounded to nearest. Every other slot stays as it is.
    """
    length, tokens = k_cache.shape[2], k.shape[2]
    require((offsets >= 0).all(), "offsets must not be negative")
    require(
        circular or (offsets <= length - tokens).all(), f"{tokens} tokens must fit between each offset and {length}"
    )
    slots = (offsets.astype(np.int64)[:, None] + np.arange(tokens)) % length

    def written(cache: Array, new: Array, scales: Array | None) -> Array:
        result = cache.astype(np.float64)
        np.put_along_axis(result, slots[:, None, :, None], _in_units(new, scales, 1, options), axis=2)
        return result

    return written(k_cache, k, options["k_scale"]), written(v_cache, v, options["v_scale"])


def paged_cache_write(
    k: Array, v: Array, k_cache: Array, v_cache: Array, slot_mapping: Array, **options: Any
) -> tuple[Array, Array]:
    """Both caches, (blocks, block size, G, features), with token t of k and v, (T, G, features), in slot_mapping[t].

    Slots are counted through all blocks, and none is named twice. A token whose slot is -1 is padding, and is not
    written. An 8-bit cache is written as by `kv_cache_write`.
    """
    blocks, block_size = k_cache.shape[:2]
    is_token = slot_mapping != -1
    slots, last = slot_mapping[is_token], blocks * block_size - 1
    require(((slots >= 0) & (slots <= last)).all(), f"slot_mapping must be -1, or from 0 to {last}")
    require(len(np.unique(slots)) == len(slots), "slot_mapping names a slot twice")

    def written(cache: Array, new: Array, scales: Array | None) -> Array:
        result = cache.astype(np.float64)
        result[np.divmod(slots, block_size)] = _in_units(new[is_token], scales, 2, options)
        return result

    return written(k_cache, k, options["k_scale"]), written(v_cache, v, options["v_scale"])


def _in_units(new: Array, scales: Array | None, heads_axis: int, options: dict[str, Any]) -> Array:
    """What the cache is to hold, before it is rounded."""
    if scales is None:
        return new
    held = DTYPES[options["cache_dtype"]]
    return np.clip(new / cache_scales(scales, heads_axis, options["scale_per"]), held.min, held.max)
