"""Writing to a KV cache."""

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()


def _stored(new: Array, scales: Array | None, cache_dtype: str, variant: str) -> Array:
    """`new` is (..., G, features)."""
    if scales is None:
        return new
    keep, held = steps.rounding(new.dtype, variant), DTYPES[cache_dtype]
    codes = keep(new.astype(np.float32) * keep(1 / scales.reshape(len(scales), -1)))
    if variant != "does_not_saturate":
        codes = np.clip(codes, -held.max, held.max)
    if held.kind == "int":
        codes = (codes if variant == "truncates_codes" else np.rint(codes)).astype(np.int64)
    return codes.astype(held.storage)


@backend.variants(
    "kv_cache_write",
    dtypes=["float32", "bfloat16"],
    right=["every_step"],
    faults={
        "rounding": ["does_not_saturate", "truncates_codes"],
        "broadcast": ["offset_of_first_sequence"],
        "window": ["stops_at_the_end_of_the_ring"],
        "narrow": ["offsets_of_16_bits"],
    },
)
def kv_cache_write(
    k: Array,
    v: Array,
    k_cache: Array,
    v_cache: Array,
    offsets: Array,
    k_scale: Array | None,
    v_scale: Array | None,
    circular: bool,
    cache_dtype: str,
    scale_per: str,
    variant: str,
) -> tuple[Array, ...]:
    length = k_cache.shape[2]
    starts = {"offset_of_first_sequence": offsets[:1], "offsets_of_16_bits": offsets % 65536}.get(variant, offsets)
    slots = starts[:, None] % length + np.arange(k.shape[2])
    slots = np.minimum(slots, length - 1) if variant == "stops_at_the_end_of_the_ring" else slots % length
    caches = k_cache.copy(), v_cache.copy()
    for cache, new, scales in zip(caches, (k, v), (k_scale, v_scale)):
        cache[np.arange(len(k))[:, None], :, slots] = _stored(new.swapaxes(1, 2), scales, cache_dtype, variant)
    return caches


@backend.variants(
    "paged_cache_write",
    dtypes=["float16"],
    faults={
        "window": ["padding_goes_to_the_last_slot", "slots_follow_the_first"],
        "attribute": ["values_take_the_scale_of_keys"],
        "narrow": ["slots_of_16_bits"],
    },
)
def paged_cache_write(
    k: Array,
    v: Array,
    k_cache: Array,
    v_cache: Array,
    slot_mapping: Array,
    k_scale: Array | None,
    v_scale: Array | None,
    cache_dtype: str,
    scale_per: str,
    variant: str,
) -> tuple[Array, ...]:
    is_written = (slot_mapping >= 0) | (variant == "padding_goes_to_the_last_slot")
    slots = slot_mapping[is_written]
    if variant == "slots_of_16_bits":
        slots = slots % 65536
    elif variant == "slots_follow_the_first":
        slots = slots[:1].sum() + np.arange(len(slots))
    elif variant == "values_take_the_scale_of_keys" and scale_per != "channel":
        v_scale = k_scale
    caches, (blocks, block_size) = (k_cache.copy(), v_cache.copy()), k_cache.shape[:2]
    for cache, new, scales in zip(caches, (k, v), (k_scale, v_scale)):
        cache[slots // block_size % blocks, slots % block_size] = _stored(new[is_written], scales, cache_dtype, variant)
    return caches
