"""The error of a floating-point sum, in any order."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

LONGEST_SEQUENTIAL_SUM = 2**20  # without summation="sequential"
_FEWEST_VALUES = 64  # the positive codes of an 8-bit type whose zero point is high


def magnitudes(values: Array) -> Array:
    """|values|, with NaN and infinities as 0: they decide the result, and add nothing to its rounding error."""
    sizes = np.abs(values, dtype=np.float64)
    return sizes if sizes.max() < np.inf else np.where(sizes < np.inf, sizes, 0.0)


def quantum(values: Array) -> float:
    """The largest power of two that divides every finite value; infinity if all are zero."""
    fraction, exponent = np.frexp(magnitudes(values))
    digits = np.ldexp(fraction, 53).astype(np.int64)
    return float(np.ldexp(digits & -digits, exponent - 53).min(where=digits != 0, initial=np.inf))


def likely_roundings(terms: Array | int) -> Array:
    """How many times u S a sum of random terms errs by, at most; it stands in for the worst case's n.

    It is 8 standard deviations, 8 sqrt((n + 1) / 3), which one sum exceeds with a chance below 3e-14, and 30,000 sums
    with one below 1e-9. This is the probabilistic analysis of Higham and Mary (2019).
    """
    return np.minimum(terms, 8 * np.sqrt((terms + 1) / 3))


def _roundings(terms: Array | int, precision: Precision) -> Array | int:
    """How many times u S the additions may err by.

    On random data that is `likely_roundings`, and an allowance for the terms that a sum taken one by one loses because
    they are below one ULP of it. Of squares, the worst case, those are a share sqrt(n u). Terms of a narrow type
    have only m usual values, whose roundings repeat and so average out only to 1 / sqrt(m). The allowance stops
    growing at the longest sum that a right kernel takes one by one.
    """
    if not precision.sums_average_out:
        return terms - 1
    return np.minimum(terms - 1, likely_roundings(terms) + leaning_roundings(terms, precision))


def leaning_roundings(terms: Array | int, precision: Precision) -> Array | int:
    """How many of a sum's roundings may all fall one way."""
    if not precision.sums_average_out:
        return terms - 1
    one_by_one = np.minimum(terms, LONGEST_SEQUENTIAL_SUM)
    leaning = np.sqrt(one_by_one * precision.sum_u) / 2
    if precision.dtype.digits < precision.accumulator.digits:
        leaning = np.maximum(leaning, 1 / np.sqrt(_FEWEST_VALUES))
    return leaning * one_by_one


def summation(
    value: Array,
    magnitude: Array,
    terms: Array | int,
    precision: Precision,
    *,
    rounded_terms: bool = False,
    unit: Array | float = 0.0,
) -> Expected:
    """A sum of `terms` numbers whose absolute values add up to `magnitude`, S.

    Each of the n - 1 additions errs by at most u times a partial sum, so in any order the error is at most
    (n - 1) u S. With `rounded_terms` (products, say), forming the terms adds u S. An operation that underflows adds
    the underflow threshold. If S overflows the accumulator then some order does, and the element is unchecked. On
    the stock suite's random data a long sum gets less than that worst case: see `_roundings`.

    Where every term is a multiple of the power of two `unit` and S is at most 2^p units, with p the accumulator's
    digits, every partial sum is representable and there is no error at all.

    On signed random data the roundings are taken as independent and uniform in [-u, u], each of variance u^2 / 3.
    With the terms' and the result's own there are n + 1, so the standard deviation is at most sqrt((n + 1) / 3) u S.
    """
    if precision.integer_sums:
        return Expected(value)
    accumulator, u = precision.accumulator, precision.sum_u
    floor = (terms + 1) * precision.underflow(accumulator)
    error = (_roundings(terms, precision) + rounded_terms) * u * magnitude + floor
    if np.any(unit):
        exact = (magnitude <= unit * 2.0**accumulator.digits) & (unit >= accumulator.tiny)
        error = np.where(exact, 0.0, error)
    noise = np.sqrt((terms + 1) / 3) * u * magnitude
    return Expected(value, error, noise=noise, bias=floor).without(~(magnitude + error <= accumulator.max))


def mean(
    value: Array, magnitude: Array, terms: Array | int, count: Array | int, precision: Precision, unit: float
) -> Expected:
    """A sum of `terms` numbers divided by `count`; `magnitude` is that of the sum.

    The division may be a multiplication by a rounded reciprocal, and may come first, last, or in a part for each of
    three axes: at most 6 more roundings, 6 u S / count. Scaling by a power of two is exact and commutes with the
    sum, so exact data stays exact under such a count.
    """
    if precision.integer_sums:
        return Expected(value)
    whole = np.frexp(count)[0] == 0.5
    total = summation(value, magnitude, terms, precision, unit=whole * unit)
    own = np.where(whole, 0.0, 6 * precision.sum_u) * magnitude / count
    floor = (total.error != 0) * (terms + 1) * precision.underflow(precision.accumulator)
    return total.scaled(value, 1 / count, own + floor)


def square_root(total: Expected, value: Array, precision: Precision) -> Expected:
    """`value` = sqrt(total). An error e in s moves the root by at most min(e / sqrt(s), sqrt(e)); the root itself,
    perhaps taken as a power or through a reciprocal root, gets 4 u."""
    factor = np.fmin(1 / value, 1 / np.sqrt(total.error))
    return total.scaled(value, np.where(np.isfinite(factor), factor, 0.0), 4 * precision.sum_u * value)
