"""The RMS check for outputs that share one sum, as those of a softmax row do."""

import math
from dataclasses import replace

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision


def likely_roundings(terms: int) -> float:
    """How many times u S a sum of random terms errs by, at most; it stands in for the worst case's n.

    Outputs that share a sum share its error, which therefore does not average out. It gets 8 standard deviations,
    8 sqrt((n + 1) / 3), which one sum exceeds with a chance below 3e-14, and 30,000 sums with one below 1e-9.
    """
    return min(terms, 8 * math.sqrt((terms + 1) / 3))


def absorbed(terms: Array, total: Array, axes: Shape, precision: Precision) -> Array:
    """The sum of those positive terms that are below one ULP of their total. Their roundings are not random: each
    may be lost whole."""
    return np.asarray((terms * (terms < 2 * precision.sum_u * total)).sum(axes, keepdims=True))


def with_likely(worst: Expected, likely: Array, precision: Precision) -> Expected:
    """Hold the output to the error `likely` on random data. The RMS check then counts any excess in units of u."""
    noise = precision.u * np.abs(worst.value) + precision.underflow(precision.working)
    return replace(worst, noise=noise, bias=np.fmin(likely, worst.error))
