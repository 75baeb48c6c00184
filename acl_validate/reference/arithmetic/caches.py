"""Where a KV cache keeps each sequence, and what its elements stand for."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import require


def cache_scales(scales: Array | None, heads_axis: int, scale_per: str) -> Array:
    """Shaped to broadcast against a cache of four axes. A cache without scales has 1."""
    if scales is None:
        return np.ones(())
    if scale_per == "token":
        return scales[..., None]
    by_head_and_channel = scales.reshape(len(scales), -1)
    return by_head_and_channel[:, None] if heads_axis == 1 else by_head_and_channel


def checked_starts(name: str, starts: Array, tokens: int) -> Array:
    rises = starts[0] == 0 and starts[-1] == tokens and (np.diff(starts) >= 0).all()
    require(rises, f"{name} must start at 0, never fall, and end at the count of tokens, {tokens}")
    return starts.astype(np.int64)


def checked_lengths(seq_lens: Array, slots: int) -> Array:
    require(((seq_lens >= 0) & (seq_lens <= slots)).all(), f"seq_lens must be from 0 to the cache's length, {slots}")
    return seq_lens.astype(np.int64)
