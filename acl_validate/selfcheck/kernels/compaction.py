"""Kernels that find each kept element's place with a running count, as parallel ones do."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded

backend = Seeded()

_COUNTING_FAULTS = {"narrow": ["count_of_8_bits"], "remainder": ["tail_is_skipped", "blocks_in_any_order"]}


def _kept(mask: Array, variant: str) -> Array:
    """The positions at which a flat mask is true."""
    mask = mask.copy()
    if variant == "tail_is_skipped" and len(mask) > 64:
        mask[len(mask) // 8 * 8 :] = False
    places = np.cumsum(mask) - 1
    count = int(mask.sum())
    found = np.zeros(count, np.int64)
    found[places[mask] % (256 if variant == "count_of_8_bits" else len(mask))] = np.arange(len(mask))[mask]
    return found[np.argsort(-(found // 4096), kind="stable")] if variant == "blocks_in_any_order" else found


@backend.variants(
    "nonzero",
    dtypes=["float32"],
    faults={
        **_COUNTING_FAULTS,
        "nan": ["compares_sizes"],
        "bitwise": ["tests_the_bits"],
        "formula": ["through_float16", "column_major"],
        "output": ["fill_unwritten_if_none"],
    },
)
def nonzero(x: Array, out: Array, variant: str) -> None:
    flat = x.ravel("F" if variant == "column_major" else "C")
    if variant in ("tests_the_bits", "through_float16"):
        flat = flat.view(np.uint32) if variant == "tests_the_bits" else flat.astype(np.float16)
    mask = abs(flat) > 0 if variant == "compares_sizes" else flat != 0
    found = _kept(mask, variant)
    if len(found) or variant != "fill_unwritten_if_none":
        out[len(found) :] = -1
    out[: len(found)] = np.stack(np.unravel_index(found, x.shape, "F" if variant == "column_major" else "C"), 1)


@backend.variants(
    "compress",
    dtypes=["float32"],
    faults={**_COUNTING_FAULTS, "nan": ["clears_by_multiplying"], "output": ["count_is_at_least_1"]},
)
def compress(x: Array, condition: Array, axis: int, variant: str) -> tuple[Array, Array]:
    found = _kept(condition, variant)
    rows = np.swapaxes(x, axis, 0)
    y = rows * 0 if variant == "clears_by_multiplying" else np.zeros_like(rows)
    y[: len(found)] = rows[found]
    return np.swapaxes(y, axis, 0), np.asarray(max(len(found), variant == "count_is_at_least_1"), np.int64)


@backend.variants(
    "unique",
    dtypes=["float32"],
    faults={
        "narrow": ["keys_in_half", "counts_of_8_bits"],
        "attribute": ["always_sorted", "last_for_first"],
        "bitwise": ["sorts_the_bits"],
        "remainder": ["tail_is_skipped"],
    },
)
def unique(x: Array, order: str, return_first: bool, variant: str) -> tuple[Array, ...]:
    """Sorts, and starts a run wherever the key changes."""
    flat = x.ravel()
    keys = flat.astype(np.float16) if variant == "keys_in_half" else flat
    ranking = np.argsort(keys.view(np.int32) if variant == "sorts_the_bits" else keys, kind="stable")
    is_start = np.append(True, keys[ranking][1:] != keys[ranking][:-1])
    starts = _kept(is_start, variant)
    lengths = np.diff(starts, append=len(flat))
    first = ranking[starts + lengths - 1 if variant == "last_for_first" else starts]
    runs = np.argsort(first) if order == "first_seen" and variant != "always_sorted" else np.arange(len(starts))
    values, counts, firsts = np.zeros_like(flat), np.zeros(len(flat), np.int64), np.full(len(flat), -1, np.int64)
    values[: len(runs)], counts[: len(runs)], firsts[: len(runs)] = flat[first[runs]], lengths[runs], first[runs]
    inverse = np.empty(len(flat), np.int64)
    inverse[ranking] = np.repeat(np.argsort(runs), lengths)
    counts = counts % 256 if variant == "counts_of_8_bits" else counts
    return (values, inverse.reshape(x.shape), counts, firsts)[: 4 if return_first else 3]
