"""Reduction kernels."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import arithmetic, lanes, memory
from acl_validate.selfcheck.kernels.production import reduction as production

backend = Seeded()


def _shaped(column: Array, x: Array, axes: Any, keepdims: bool) -> Array:
    gone = [axis % x.ndim for axis in axes]
    return column.reshape([1 if i in gone else size for i, size in enumerate(x.shape) if keepdims or i not in gone])


def _rows(x: Array, axes: Any, variant: str) -> Array:
    if variant == "axes_taken_as_last":
        return x.reshape(lanes.as_rows(x, axes).shape)
    if variant == "separate_axes_merged" and len(axes) > 1:
        first = min(axis % x.ndim for axis in axes)
        outer, length = int(np.prod(x.shape[:first])), lanes.as_rows(x, axes).shape[1]
        return lanes.as_rows(x.reshape(outer, length, -1), [1])
    return lanes.as_rows(x, axes)


_SUM_FAULTS = {
    "narrow": [*lanes.TEN_BITS, "sums_in_float16"],
    "remainder": [*lanes.DROPS, "last_column_repeated"],
    "nan": ["skips_nan", "skips_last_nan", "infinity_clamped"],
    "attribute": ["axes_taken_as_last", "separate_axes_merged"],
    "formula": ["compensation_spoils_infinity"],
}
_MEAN_FAULTS = _SUM_FAULTS | {
    "formula": ["first_taken_off"],
    "window": ["divides_by_one_axis", "divides_by_padded_length", "half_reciprocal"],
}
_ORDERS = ["plain", *arithmetic.SUM_ORDERS]
_INTEGERS = ["int32", "uint8", "int8", "int64"]


@backend.variants("reduce_sum", dtypes=["float32"], right=_ORDERS, faults=_SUM_FAULTS)
@backend.variants(
    "reduce_mean", dtypes=["float32"], right=[*_ORDERS, "reciprocal", "scales_first"], faults=_MEAN_FAULTS
)
@backend.variants("reduce_sum_square", dtypes=["float32"], right=_ORDERS, faults=_SUM_FAULTS)
@backend.variants("reduce_sum", name="16 bits", dtypes=arithmetic.HALVES, faults={"narrow": ["half_sum"]})
@backend.variants("reduce_sum_square", name="half sums", dtypes=["float16"], accumulate="float16", right=["half_sum"])
@backend.variants("reduce_sum", name="integers", dtypes=_INTEGERS, faults={"narrow": ["float_sum"]})
@backend.variants("reduce_sum_square", name="integers", dtypes=_INTEGERS, faults={"narrow": ["float_sum"]})
@backend.variants(
    "reduce_mean",
    name="integers",
    dtypes=_INTEGERS,
    faults={"narrow": ["float_sum", "sum_in_own_type"], "rounding": ["rounds_down"]},
)
def add_up(x: Array, axes: Any, keepdims: bool, op: str, variant: str) -> Array:
    terms = lanes.loaded(_rows(x, axes, variant), variant)
    count = x.shape[axes[-1]] if variant == "divides_by_one_axis" else terms.shape[1]
    if variant == "divides_by_padded_length" and count > 500:
        count += -count % 4
    elif variant == "skips_nan":
        terms = np.where(np.isnan(terms), 0, terms)
    elif variant == "skips_last_nan":
        terms[np.isnan(terms[:, -1]), -1] = 0
    elif variant == "infinity_clamped":
        terms = terms.clip(-1e18, 1e18)
    elif variant == "scales_first":
        terms, count = terms * (1 / count), 1
    terms = terms * terms if op == "reduce_sum_square" else terms
    total = lanes.total(terms, variant)
    if variant == "compensation_spoils_infinity":  # as in Kahan's sum, where inf - inf is the correction
        total = total + (total - total)
    elif variant == "first_taken_off":  # meant for a large mean, it magnifies a large first element instead
        total = lanes.total(terms - terms[:, :1], variant) + terms[:, :1] * count
    if variant == "last_column_repeated" and len(total) > 64 and len(total) % 8:
        total[-1] = total[-2]
    if op == "reduce_mean" and x.dtype.kind in "iu":
        total = total.astype(np.int64)
        total = total // count if variant == "rounds_down" else np.sign(total) * (abs(total) // count)
    elif op == "reduce_mean":
        reciprocal = {"reciprocal": np.float32, "half_reciprocal": np.float16}.get(variant)
        total = total / count if reciprocal is None else total * reciprocal(1 / count)
    return _shaped(total, x, axes, keepdims).astype(x.dtype)


@backend.variants(
    "reduce_mean",
    name="quantised",
    dtypes=["qasymm8", "qasymm8_signed"],
    right=["plain", "reciprocal", "ties_away"],
    faults={"rounding": ["truncates", "half_up_then_truncates", "wraps", "rounds_twice"], "narrow": ["sum_of_16_bits"]},
)
def quantized_mean(
    x: Array, axes: Any, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int, variant: str
) -> Array:
    rows = lanes.as_rows(x, axes)
    total = rows.sum(1, np.int16 if variant == "sum_of_16_bits" else np.int32).astype(np.int32)
    offset = np.array(x_zero_point * rows.shape[1]).astype(np.int32)  # it may wrap, as the total then does
    steps = (total - offset).astype(np.float32) / rows.shape[1]
    real = (np.rint(steps) if variant == "rounds_twice" else steps) * x_scale
    return _shaped(arithmetic.requantize(real, out_scale, out_zero_point, x.dtype, variant), x, axes, False)


@backend.variants(
    "reduce_prod",
    dtypes=["float32", "int32"],
    right=["plain", "reversed", "wide"],
    faults={
        "narrow": lanes.TEN_BITS,
        "remainder": lanes.DROPS,
        "formula": ["through_logarithms"],
        "nan": ["skips_nan"],
    },
)
def product(x: Array, axes: Any, keepdims: bool, variant: str) -> Array:
    rows = lanes.visited(lanes.loaded(lanes.as_rows(x, axes), variant), variant)
    if variant == "through_logarithms":
        return _shaped(np.exp(np.log(rows).sum(1)), x, axes, keepdims).astype(x.dtype)
    rows = np.where(rows != rows, 1, rows) if variant == "skips_nan" else rows
    return _shaped((rows[:, ::-1] if variant == "reversed" else rows).prod(1), x, axes, keepdims).astype(x.dtype)


_SELECT_FAULTS = {
    "start": ["starts_at_zero", "starts_at_end_of_finite_range", "starts_at_1e9"],
    "nan": ["nan_kept_only_first", "nan_lost_in_last_lane", "nan_lost_in_odd_rows"],
    "remainder": lanes.DROPS,
    "narrow": ["through_float32"],
}


def _best(rows: Array, largest: bool, variant: str) -> Array:
    keeps, skips = (np.maximum, np.fmax) if largest else (np.minimum, np.fmin)
    if variant == "through_float32":
        rows = rows.astype(np.float32).astype(rows.dtype)
    best: Array = (skips if variant == "ignores_nan" else keeps).reduce(rows, 1)
    if variant == "nan_lost_in_odd_rows":
        best[1::2] = skips.reduce(rows[1::2], 1)
    elif variant == "nan_kept_only_first":
        best = np.where(rows[:, 0] != rows[:, 0], best, skips.reduce(rows, 1))
    elif variant == "nan_lost_in_last_lane" and rows.shape[1] > 1:
        best = skips(keeps.reduce(rows[:, :-1], 1), rows[:, -1])
    start = {"starts_at_zero": 0, "starts_at_end_of_finite_range": 3.4028234e38, "starts_at_1e9": 1e9}.get(variant)
    return best if start is None or rows.dtype.kind != "f" else keeps(best, -start if largest else start)


@backend.variants("reduce_max", dtypes=["float32", "int32"], right=["plain", "ignores_nan"], faults=_SELECT_FAULTS)
@backend.variants("reduce_min", dtypes=["float32", "int32"], right=["plain", "ignores_nan"], faults=_SELECT_FAULTS)
def extreme(x: Array, axes: Any, keepdims: bool, op: str, variant: str) -> Array:
    return _shaped(
        _best(lanes.visited(lanes.as_rows(x, axes), variant), op == "reduce_max", variant), x, axes, keepdims
    )


_POSITION_FAULTS = {
    "start": ["starts_at_zero", "starts_at_1e9"],
    "nan": ["nan_kept_only_first", "nan_lost_in_last_lane"],
    "remainder": [*lanes.DROPS, "ties_by_lane"],
    "narrow": ["through_float32", "index_of_8_bits"],
    "attribute": ["ties_ignored"],
}


@backend.variants("argmax", dtypes=["float32", "int32"], right=["plain", "ignores_nan"], faults=_POSITION_FAULTS)
@backend.variants("argmin", dtypes=["float32", "int32"], right=["plain", "ignores_nan"], faults=_POSITION_FAULTS)
def position(x: Array, axis: int, keepdims: bool, ties: str, index_dtype: str, op: str, variant: str) -> Array:
    rows = lanes.visited(lanes.as_rows(x, [axis]), variant)
    rows = rows.astype(np.float32) if variant == "through_float32" else rows
    best = _best(rows, op == "argmax", variant)[:, None]
    order = np.arange(rows.shape[1])
    if variant == "ties_by_lane" and len(order) > 32:
        order = np.argsort(order % 4, kind="stable")
    order = order[::-1] if ties == "last" and variant != "ties_ignored" else order
    index = order[np.where(best != best, rows != rows, rows == best)[:, order].argmax(1)]
    return _shaped(index % 256 if variant == "index_of_8_bits" else index, x, [axis], keepdims).astype(index_dtype)


@backend.variants("reduce_sum", name="into", dtypes=["float32"], strided=True, faults=memory.FAULTS)
def reduce_sum_into(x: Array, axes: Any, out: Array, variant: str) -> None:
    memory.through_memory(lambda seen: seen.sum(axes), x, out, variant, ("reduce_sum", axes))


@backend.variants("reduce_sum", name="empty", dtypes=["float32"], empty=True, faults={"empty": ["returns_early"]})
def reduce_sum_of_nothing(x: Array, axes: Any, out: Array, variant: str) -> None:
    if x.size or variant != "returns_early":
        out[...] = x.sum(axes)


backend.variants("reduce_mean", name="production", dtypes=["float32", *arithmetic.HALVES], right=["blocked"])(
    production.add_up
)
