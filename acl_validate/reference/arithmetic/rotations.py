"""Rotating the features of each head in pairs, and the angles of rotary position embedding."""

import math
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array


def rotated(x: Array, cos: Array, sin: Array, interleaved: bool) -> Array:
    """x is (N, H, L, E). cos and sin are (L, pairs) or (N, L, pairs). Features past the pairs are copied."""
    cos, sin = cos[..., None, :, :], sin[..., None, :, :]  # the same for every head
    pairs = cos.shape[-1]
    if interleaved:
        first, second = slice(0, 2 * pairs, 2), slice(1, 2 * pairs, 2)
    else:
        first, second = slice(0, pairs), slice(pairs, 2 * pairs)
    a, b = x[..., first], x[..., second]
    y = x.copy()
    y[..., first] = a * cos - b * sin
    y[..., second] = a * sin + b * cos
    return y


def plain_frequencies(features: int, base: float) -> Array:
    return base ** (-np.arange(0, features, 2) / features)


def stretched_share(features: int, base: float, scaling: str, **options: Any) -> Array:
    """For each pair, how far its frequency goes from f toward f / factor: from 0 to 1."""
    pairs, context = np.arange(features // 2), options["original_context"]
    if scaling == "llama3":
        turns = context * plain_frequencies(features, base) / (2 * math.pi)
        low, high = options["low_freq_factor"], options["high_freq_factor"]
        return np.clip((high - turns) / (high - low), 0, 1)
    if scaling == "yarn":

        def pair_that_turns(times: float) -> float:
            return features / 2 * math.log(context / (2 * math.pi * times), base)

        first, last = pair_that_turns(options["beta_fast"]), pair_that_turns(options["beta_slow"])
        if options["truncate"]:
            first, last = math.floor(first), math.ceil(last)
        first, last = max(first, 0), min(last, features - 1)
        return np.clip((pairs - first) / max(last - first, 0.001), 0, 1)
    return np.full(len(pairs), float(scaling == "linear"))


def frequencies(features: int, base: float, factor: float, **options: Any) -> Array:
    share = stretched_share(features, base, **options)
    return plain_frequencies(features, base) * (1 - share + share / factor)


def amplitude(scaling: str, factor: float, attention_factor: float) -> float:
    return (attention_factor or 1 + 0.1 * math.log(factor)) if scaling == "yarn" else 1.0
