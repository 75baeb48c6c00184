"""The error of a floating-point sum, in any order."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision


def magnitudes(values: Array) -> Array:
    """|values|, with NaN and infinities as 0: they decide the result, and add nothing to its rounding error."""
    sizes = np.abs(values, dtype=np.float64)
    return sizes if sizes.max() < np.inf else np.where(sizes < np.inf, sizes, 0.0)


def quantum(values: Array) -> float:
    """The largest power of two that divides every finite value; infinity if all are zero."""
    fraction, exponent = np.frexp(magnitudes(values))
    digits = np.ldexp(fraction, 53).astype(np.int64)
    return float(np.ldexp(digits & -digits, exponent - 53).min(where=digits != 0, initial=np.inf))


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
    the underflow threshold. If S overflows the accumulator then some order does, and the element is unchecked.

    Where every term is a multiple of the power of two `unit` and S is at most 2^p units, with p the accumulator's
    digits, every partial sum is representable and there is no error at all.

    On signed random data the roundings are taken as independent and uniform in [-u, u], each of variance u^2 / 3.
    With the terms' and the result's own there are n + 1, so the standard deviation is at most sqrt((n + 1) / 3) u S.
    """
    if precision.integer_sums:
        return Expected(value)
    accumulator, u = precision.accumulator, precision.sum_u
    floor = (terms + 1) * precision.underflow(accumulator)
    error = (terms - 1 + rounded_terms) * u * magnitude + floor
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
