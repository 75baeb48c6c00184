"""Scaled dot-product attention and rotary position embedding."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import require
from acl_validate.reference.arithmetic.attention import Attention, hide_unseen, last_keys_seen, score_scale
from acl_validate.reference.arithmetic.attention import capped as capped
from acl_validate.reference.arithmetic.attention import probabilities as probabilities
from acl_validate.reference.arithmetic.rotations import rotated


def attention(q: Array, k: Array, v: Array, mask: Array | None, scale: float, causal: str, softcap: float) -> Array:
    """y = softmax(scale q k' + mask) v along the keys, for q (N, H, L, E), k (N, G, S, E) and v (N, G, S, F).

    - Query head h reads key and value head h // (H/G). A `scale` of 0 stands for 1 / sqrt(E).
    - A `softcap` other than 0 turns each score s into softcap tanh(s / softcap), before the mask.
    - The mask broadcasts to (N, H, L, S). Under `mask_dtype="bool"` a key is seen where it is true.
    - `causal="top_left"` lets query i see the keys up to i, and `"bottom_right"` those up to i + S - L. It applies
      together with the mask. A query that sees no key gives 0.
    """
    y, _ = Attention(q, k, v, score_scale(scale, q.shape[3]), causal, softcap, mask).result()
    return y


def for_each_head(shared: Array, q: Array) -> Array:
    """Whole keys or values, with a copy for each of q's heads."""
    return np.repeat(shared, q.shape[1] // shared.shape[1], 1)


def masked(scores: Array, mask: Array | None, causal: str) -> Array:
    """Whole scores, with -inf for each key that is not seen."""
    queries, keys = scores.shape[2:]
    return hide_unseen(scores, mask, last_keys_seen(queries, keys, causal))


def rotary_embedding(x: Array, cos: Array, sin: Array, positions: Array | None, interleaved: bool) -> Array:
    """Pair i of each head's first R features, (a, b), becomes (a cos[i] - b sin[i], a sin[i] + b cos[i]).

    The pair is (i, i + R/2), or (2i, 2i + 1) if `interleaved`; features past R are copied. x is (N, H, L, E). cos and
    sin are (L, R/2) or (N, L, R/2); with `positions` (N, L) they are tables (P, R/2) whose rows it picks.
    """
    if positions is not None:
        require(((positions >= 0) & (positions < len(cos))).all(), f"positions must be from 0 to {len(cos) - 1}")
        cos, sin = cos[positions], sin[positions]
    return rotated(x, cos, sin, interleaved)
