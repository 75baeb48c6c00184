"""Kernels that gather, scatter and select the top k."""

import math
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import arithmetic, copy_loop, memory
from acl_validate.selfcheck.kernels.production import indexing as production

backend = Seeded()


def _position(indices: Array, size: int, variant: str) -> Array:
    i = indices.astype(np.int64)
    if variant == "negative_clamped":
        return np.maximum(i, 0)
    i = np.where(i < 0, i + size - (variant == "negative_off_by_one"), i)
    if variant == "last_index_clamped" and size > 8:
        return np.minimum(i, size - 2)
    return i % 256 if variant == "index_of_8_bits" else i


def _sources(op: str, x: Array, indices: Array, axis: int, variant: str) -> Array:
    axis %= x.ndim
    if op == "gather":
        at = copy_loop.grid((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))
        i = _position(indices, x.shape[axis], variant)
        if variant == "run_judged_by_its_start" and i.ndim == 1 and len(i) > 8 and (np.diff(i[:8]) == 1).all():
            i = (i[0] + np.arange(len(i))) % x.shape[axis]
        return copy_loop.offsets(x.shape, [*at[:axis], i[tuple(at[axis : axis + i.ndim])], *at[axis + i.ndim :]])
    if op.endswith("elements"):
        at = copy_loop.grid(indices.shape)
        at[axis] = _position(indices, x.shape[axis], variant)
        sizes = [*indices.shape[:axis], x.shape[axis], *indices.shape[axis + 1 :]]
        return copy_loop.offsets(sizes if variant == "strides_of_indices" else x.shape, at)
    depth = indices.shape[-1]
    sizes = [x.shape[0] if variant == "first_size_for_negatives" else size for size in x.shape]
    leading = copy_loop.offsets(x.shape, [_position(indices[..., d], sizes[d], variant) for d in range(depth)])
    inner = math.prod(x.shape[depth:])
    return (leading.reshape(-1, 1) * inner + np.arange(inner)).reshape(indices.shape[:-1] + x.shape[depth:])


_GATHER_FAULTS = {
    "attribute": ["negative_clamped", "negative_off_by_one"],
    "remainder": [*copy_loop.REMAINDER_FAULTS, "run_judged_by_its_start"],
    "window": ["last_index_clamped"],
    "narrow": ["index_of_8_bits"],
    "nan": copy_loop.NAN_FAULTS,
}


@backend.variants("gather", dtypes=copy_loop.TYPES, faults=_GATHER_FAULTS)
@backend.variants("gather", name="int64", dtypes=["int64"], faults={"narrow": copy_loop.NARROW_FAULTS})
@backend.variants("gather_elements", dtypes=copy_loop.TYPES, faults=copy_loop.faults(strides=["strides_of_indices"]))
@backend.variants("gather_nd", dtypes=copy_loop.TYPES, faults=copy_loop.faults(attribute=["first_size_for_negatives"]))
def gather(
    x: Array, indices: Array, negative_indices: bool, indices_dtype: str, op: str, variant: str, axis: int = 0
) -> Array:
    return copy_loop.copy(x, _sources(op, x, indices, axis, variant), variant)


@backend.variants("gather", name="into", dtypes=["float32"], strided=True, faults=memory.FAULTS)
def gather_into(x: Array, indices: Array, axis: int, out: Array, variant: str) -> None:
    memory.through_memory(lambda x: gather(x, indices, False, "int64", "gather", "plain", axis), x, out, variant, axis)


_SCATTER_RIGHT = ("plain", "backwards", "wide", "ignores_nan")
_SCATTER_FAULTS = {
    "output": ["repeats_lose_updates", "input_not_copied_under_max", "replacing_adds_repeats"],
    "attribute": ["sub_is_reversed", "negative_off_by_one"],
    "nan": ["nan_update_ignored"],
    "start": ["max_starts_at_zero"],
    "narrow": ["ten_bit_updates"],
    "remainder": ["last_odd_update_dropped"],
}


@backend.variants("scatter", dtypes=["float32", "float16", "int8"], right=_SCATTER_RIGHT, faults=_SCATTER_FAULTS)
@backend.variants(
    "scatter_elements",
    dtypes=["float32", "bfloat16", "int64"],
    right=_SCATTER_RIGHT,
    faults={"output": ["repeats_lose_updates"], "strides": ["strides_of_indices"], "narrow": ["through_float64"]},
)
def scatter(
    x: Array,
    indices: Array,
    updates: Array,
    reduction: str,
    negative_indices: bool,
    op: str,
    variant: str,
    axis: int = 0,
) -> Array:
    places, values = _sources(op, x, indices, axis, variant).ravel() % x.size, updates.ravel()
    y = x.ravel().astype(np.float64 if variant == "wide" and x.dtype.kind != "i" else x.dtype)
    if variant == "backwards":
        places, values = places[::-1], values[::-1]
    elif variant == "last_odd_update_dropped" and len(places) > 64 and len(places) % 2:
        places, values = places[:-1], values[:-1]
    elif variant == "ten_bit_updates" and reduction == "add":
        values = arithmetic.keep_bits(values, 10)
    elif variant == "input_not_copied_under_max" and reduction == "max":
        y[places] = values
    elif variant == "max_starts_at_zero" and reduction == "max":
        values = np.maximum(values, 0)
    elif variant == "replacing_adds_repeats" and reduction == "none":
        y[places], reduction = 0, "add"
    ignoring = variant == "ignores_nan"
    combine: Any = {
        "none": lambda old, new: new,
        "add": np.add,
        "sub": (lambda old, new: new - old) if variant == "sub_is_reversed" else np.subtract,
        "mul": np.multiply,
        "max": np.fmax if ignoring else np.maximum,
        "min": np.fmin if ignoring else np.minimum,
    }[reduction]
    for now in _rounds(places):
        found = combine(y[places[now]], values[now])
        if variant == "nan_update_ignored" and reduction in ("max", "min"):
            found = np.where(np.isnan(values[now]), y[places[now]], found)
        y[places[now]] = found
        if variant == "repeats_lose_updates":
            break
    return copy_loop.spoil(y.astype(x.dtype).reshape(x.shape), variant)


def _rounds(places: Array) -> list[Array]:
    """The positions of each place's first update, of each one's second, and so on."""
    order = np.argsort(places, kind="stable")
    earlier = np.arange(len(places)) - np.searchsorted(places[order], places[order])
    return np.split(order[np.argsort(earlier, kind="stable")], np.cumsum(np.bincount(earlier))[:-1])


_TOP_FAULTS = {
    "attribute": ["never_ordered", "smallest_in_falling_order"],
    "window": ["equal_values_share_an_index", "unordered_indices_sorted_apart"],
    "start": ["starts_at_zero", "starts_at_lowest_finite", "taken_marked_with_minus_infinity"],
    "remainder": ["tail_of_long_line_unseen"],
    "narrow": ["keys_in_half", "index_of_8_bits"],
}


@backend.variants("top_k", dtypes=["float32", "bfloat16"], right=["plain", "last_of_equals"], faults=_TOP_FAULTS)
@backend.variants("top_k", name="int32", dtypes=["int32"], faults={"narrow": ["keys_in_float32", "negates_lowest"]})
def top_k(x: Array, k: int, axis: int, largest: bool, ordered: bool, variant: str) -> tuple[Array, Array]:
    lines = x.swapaxes(axis, -1)
    size, kinds = lines.shape[-1], {"keys_in_half": np.float16, "keys_in_float32": np.float32}
    keys = lines.astype(kinds.get(variant, np.float64)) * (-1 if largest else 1)
    if variant == "negates_lowest" and largest:
        keys = -lines
    elif variant == "tail_of_long_line_unseen" and size > 64 and size % 8:
        keys[..., -1] = np.inf
    ties = np.broadcast_to(np.arange(size) * (-1 if variant == "last_of_equals" else 1), keys.shape)
    order = np.lexsort((ties, keys))[..., :k]
    if not ordered or (variant == "smallest_in_falling_order" and not largest):
        order = order[..., ::-1]
    if variant == "never_ordered":
        order = np.sort(order)
    values = np.take_along_axis(lines, order, -1)
    if variant == "equal_values_share_an_index":
        order[..., 1:] = np.where(values[..., 1:] == values[..., :-1], order[..., :-1], order[..., 1:])
    elif variant == "unordered_indices_sorted_apart" and not ordered:
        order = np.sort(order)
    elif variant == "taken_marked_with_minus_infinity" and largest:
        order = np.where(values == -np.inf, 0, order)
    elif variant == "index_of_8_bits":
        order = order % 256
    elif variant.startswith("starts_at") and largest:
        values = np.maximum(values, 0 if variant == "starts_at_zero" else np.finfo(np.float32).min).astype(x.dtype)
    return values.swapaxes(axis, -1), order.swapaxes(axis, -1)


backend.variants(
    "gather", name="production", dtypes=["float32", *arithmetic.HALVES], faults={"narrow": ["index_of_16_bits"]}
)(production.gather)
