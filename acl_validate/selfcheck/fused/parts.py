"""The loops that the fused kernels share, with the faults that any of them can have."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.fused.function import Variant
from acl_validate.selfcheck.kernels.parts.arithmetic import keep_bits

_LANES = 8
_TILE = 32
_SPLIT = 1024


def _kept(length: int, variant: Variant) -> int:
    """How many of a sum's terms are taken."""
    return length // _TILE * _TILE if variant == "long_sum_drops_tail" and length > _SPLIT else length


def total(terms: Array, variant: Variant) -> Array:
    """Along the last axis, which is kept."""
    terms = terms[..., : _kept(terms.shape[-1], variant)]
    if variant == "reordered":
        return np.cumsum(terms[..., ::-1], -1)[..., -1:]
    if variant == "narrow_sum":
        running = np.zeros((*terms.shape[:-1], 1), np.float32)
        for start in range(0, terms.shape[-1], _LANES):
            running = variant.narrowed(running + terms[..., start : start + _LANES].sum(-1, keepdims=True))
        return running
    return np.asarray(terms.sum(-1, keepdims=True))


def product(left: Array, right: Array, variant: Variant, start: Array | float = 0.0) -> Array:
    """start + left @ right."""
    depth = _kept(left.shape[-1], variant)
    left, right = left[..., :depth], right[..., :depth, :]
    if variant == "ten_bit_inputs":
        left, right = keep_bits(left, 10), keep_bits(right, 10)
    if variant not in ("reordered", "narrow_sum"):
        return np.asarray(left @ right + start)
    running = np.asarray(start, np.float32)
    for first in range(0, depth, _TILE):
        running = running + left[..., first : first + _TILE] @ right[..., first : first + _TILE, :]
        running = variant.narrowed(running) if variant == "narrow_sum" else running
    return running


def sigmoid(x: Array, variant: Variant) -> Array:
    if variant == "reordered":
        return 0.5 + 0.5 * np.tanh(0.5 * x)
    if variant == "sigmoid_overflows":
        return np.asarray(np.exp(x) / (1 + np.exp(x)))
    if variant == "sigmoid_clamped_early":
        x = np.clip(x, -3, 3)
    return np.asarray(1 / (1 + np.exp(-x)))


def exp(x: Array, variant: Variant) -> Array:
    if variant == "short_log2e":
        return np.asarray(np.exp2(x * 1.4425))
    return np.asarray(np.exp2(x * np.float32(np.log2(np.e))) if variant == "reordered" else np.exp(x))
