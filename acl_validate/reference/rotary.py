"""Rotary position embedding from positions and a base."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.rotations import amplitude, frequencies, rotated


def rope(x: Array, positions: Array, rotary_dim: int, interleaved: bool, **options: Any) -> Array:
    """As `rotary_embedding`, where pair i of the first R features turns by positions * f, with f = base^(-2i/R).

    x is (N, H, L, E) and positions (N, L). R is `rotary_dim`, or E if that is 0. `scaling` replaces f with
    (1 - s) f + s f / factor, where the share s is:

    - 1 for `"linear"`.
    - For `"llama3"`, 1 if the pair turns fewer than `low_freq_factor` times in `original_context` tokens, 0 if more
      than `high_freq_factor` times, and linear in the turns between.
    - For `"yarn"`, linear in i, from 0 at the pair that turns `beta_fast` times to 1 at the one that turns `beta_slow`
      times. `truncate` rounds those two outward to whole pairs. cos and sin are multiplied by `attention_factor`.
    """
    angles = positions[..., None] * frequencies(rotary_dim or x.shape[3], **options)
    size = amplitude(options["scaling"], options["factor"], options["attention_factor"])
    return rotated(x, size * np.cos(angles), size * np.sin(angles), interleaved)
