"""Scaled dot-product attention and rotary position embedding."""

import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import require


def attention(q: Array, k: Array, v: Array, mask: Array | None, scale: float, causal: str, softcap: float) -> Array:
    """y = softmax(scale q k' + mask) v along the keys, for q (N, H, L, E), k (N, G, S, E) and v (N, G, S, F).

    - Query head h reads key and value head h // (H/G). A `scale` of 0 stands for 1 / sqrt(E).
    - A `softcap` other than 0 turns each score s into softcap tanh(s / softcap), before the mask.
    - The mask broadcasts to (N, H, L, S). Under `mask_dtype="bool"` a key is seen where it is true.
    - `causal="top_left"` lets query i see the keys up to i, and `"bottom_right"` those up to i + S - L. It applies
      together with the mask. A query that sees no key gives 0.
    """
    scores = capped((scale or 1 / math.sqrt(q.shape[3])) * (q @ for_each_head(k, q).mT), softcap)
    return probabilities(masked(scores, mask, causal)) @ for_each_head(v, q)


def for_each_head(shared: Array, q: Array) -> Array:
    return np.repeat(shared, q.shape[1] // shared.shape[1], 1)


def capped(scores: Array, softcap: float) -> Array:
    return softcap * np.tanh(scores / softcap) if softcap else scores


def masked(scores: Array, mask: Array | None, causal: str) -> Array:
    """With -inf for each key that is not seen."""
    if mask is not None:
        scores = (
            np.where(mask, scores, -np.inf) if mask.dtype == bool else np.where(mask == -np.inf, mask, scores + mask)
        )
    if causal == "none":
        return scores
    queries, keys = scores.shape[2:]
    return np.where(np.tri(queries, keys, (keys - queries) * (causal == "bottom_right"), bool), scores, -np.inf)


def probabilities(scores: Array) -> Array:
    top = scores.max(-1, keepdims=True)
    weights = np.exp(scores - np.where(top == -np.inf, 0.0, top))
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1)


def rotary_embedding(x: Array, cos: Array, sin: Array, positions: Array | None, interleaved: bool) -> Array:
    """Pair i of each head's first R features, (a, b), becomes (a cos[i] - b sin[i], a sin[i] + b cos[i]).

    The pair is (i, i + R/2), or (2i, 2i + 1) if `interleaved`; features past R are copied. x is (N, H, L, E). cos and
    sin are (L, R/2) or (N, L, R/2); with `positions` (N, L) they are tables (P, R/2) whose rows it picks.
    """
    if positions is not None:
        require(((positions >= 0) & (positions < len(cos))).all(), f"positions must be from 0 to {len(cos) - 1}")
        cos, sin = cos[positions], sin[positions]
    cos, sin, half = cos[..., None, :, :], sin[..., None, :, :], cos.shape[-1]
    first, second = (
        (slice(0, 2 * half, 2), slice(1, 2 * half, 2)) if interleaved else (slice(half), slice(half, 2 * half))
    )
    y, a, b = x.copy(), x[..., first], x[..., second]
    y[..., first], y[..., second] = a * cos - b * sin, a * sin + b * cos
    return y
