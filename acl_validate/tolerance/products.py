"""The error of a sum of products, as in a matrix product or a convolution."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision
from acl_validate.tolerance.shortcuts import quantisation_error, quantises, truncation
from acl_validate.tolerance.sums import magnitudes, quantum, summation

Bilinear: TypeAlias = Callable[[Array, Array], Array]

_BEYOND_ANY_ACCUMULATOR = 1e150


def sum_of_products(
    value: Array,
    multiply: Bilinear,
    a: Array,
    b: Array,
    terms: int,
    precision: Precision,
    *,
    addend: Array | None = None,
    step: Array | float | None = None,
    blocks_along: int = -1,
) -> Expected:
    """`value` = multiply(a, b) + addend, where each element sums `terms` products.

    This is a `summation` whose magnitude S is multiply(|a|, |b|) + |addend|. Adding 0 is exact, so with a sparse
    operand only the other products count. An operand that the kernel may shorten first adds its rounding times S.
    A kernel that quantises `a` does so in blocks along the axis `blocks_along`.
    The sum may be stored before the addend is added, which adds a rounding if the storage is the narrower type.
    Infinity times 0 is unchecked, since a kernel may skip zeros.

    A quantised sum is exact, in units of `step`. It is unchecked where it could overflow a declared integer type.
    """
    if precision.integer_sums:
        found, declared = Expected(value, step=step), precision.accumulate
        if declared is None or step is None:
            return found
        return found.without(multiply(abs(a), abs(b)) + abs(0.0 if addend is None else addend) > declared.max * step)

    (size_a, lost_a), (size_b, lost_b) = _shortened(a, precision), _shortened(b, precision)
    magnitude, lost = np.asarray(multiply(size_a, size_b)), lost_a + lost_b + lost_a * lost_b
    del size_a, size_b
    count: Array | int = terms
    if any(2 * np.count_nonzero(operand) < operand.size for operand in (a, b)):
        count = np.maximum(multiply((a != 0) * 1.0, (b != 0) * 1.0), 1)
    if addend is not None:
        size, lost_addend = _shortened(addend, replace(precision, input_precision=None))
        magnitude += size
        count, lost = count + 1, max(lost, lost_addend)
    unit = 0.0 if lost else _unit(a, b, addend, magnitude, precision)
    found = summation(value, magnitude, count, precision, rounded_terms=True, unit=unit)
    if lost:
        found = found.scaled(value, 1 + lost, lost * magnitude)
    if quantises(precision):
        found = _quantised(found, multiply, quantisation_error(a, precision, blocks_along), b)
    if addend is not None:
        found = stored(found, value - addend, precision) if stores_narrower(precision) else found
    for one, other, product in ((a, b, multiply), (b, a, lambda p, q: multiply(q, p))):
        if not other.all() and np.isinf(one).any():
            found = found.without(product(np.isinf(one) * 1.0, (other == 0) * 1.0) > 0)
    return replace(found, step=step)


def _quantised(found: Expected, multiply: Bilinear, moved: Array, b: Array) -> Expected:
    """Each element of the first operand may have `moved` so far. On random data those errors add up in quadrature.

    Unchecked: a block that is not finite, and an infinite element of `b`, which may meet one that has become 0.
    """
    spoilt = ~np.isfinite(moved)
    moved, size_b = np.where(spoilt, 0.0, moved), magnitudes(b)
    found = replace(
        found,
        error=found.error + multiply(moved, size_b),
        noise=found.noise + np.sqrt(multiply(moved**2, size_b**2)),
    )
    if spoilt.any() or np.isinf(b).any():
        found = found.without(multiply(spoilt * 1.0, np.ones(b.shape)) + multiply(moved, np.isinf(b) * 1.0) > 0)
    return found


def stores_narrower(precision: Precision) -> bool:
    return precision.dtype.kind == "float" and precision.working.digits < precision.accumulator.digits


def stored(found: Expected, part: Array, precision: Precision) -> Expected:
    """Allow `part` of the result to be rounded to the case's type on the way."""
    size = magnitudes(np.asarray(part))
    own = precision.u * size + precision.underflow(precision.working)
    return found.scaled(found.value, 1 + precision.u, own).without(size > precision.working.max)


def _shortened(operand: Array, precision: Precision) -> tuple[Array, float]:
    """The operand's magnitudes, and the relative error of bringing it into the type that the kernel multiplies in.

    A declared `input_precision` truncates it, and a declared accumulator that is narrower than the input rounds
    it. Magnitudes are raised to where that relative error covers underflow too.
    """
    sizes, lost, accumulator = magnitudes(operand), truncation(operand, precision), precision.accumulator
    if lost:
        sizes = np.where(sizes > 0, np.maximum(sizes, DTYPES["float32"].tiny / lost), 0.0)
    if precision.accumulate is accumulator and np.any(accumulator.round(sizes) != sizes):
        lost += accumulator.u
        least = precision.underflow(accumulator) / accumulator.u
        sizes = np.where(sizes > accumulator.max, _BEYOND_ANY_ACCUMULATOR, np.maximum(sizes, least * (sizes > 0)))
    return sizes, lost


def _unit(a: Array, b: Array, addend: Array | None, magnitude: Array, precision: Precision) -> float:
    """A power of two that divides every term, or 0 if a glance shows that no sum can be exact."""
    at_most = quantum(a.flat[:64]) * quantum(b.flat[:64])
    if at_most * 2.0**precision.accumulator.digits < magnitude.min():
        return 0.0
    unit = quantum(a) * quantum(b)
    return unit if addend is None else min(unit, quantum(addend))
