"""The forward error of functions of one argument, each with its derivation.

A function that a mathematical library supplies is allowed 4 ULPs, which is at most 8 u |y|. The absolute terms are
cancellation: a formula that forms a number near 1 on the way keeps that number's error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.tolerance.precision import Precision

_HUGE = 1e300
_MOST_EXPONENT = 750  # beyond it, exp is 0 or infinite in every type


class Rule(NamedTuple):
    """`own` maps (x, |f(x)|, arguments...) to the error in units of u.

    `reduction` maps (x, |f(x)|) to the error that comes from rounding a scaled or shifted argument. That is done in
    the accumulator's type, since 16 bits would leave little of the result, and so is in units of its u.
    """

    derivation: str
    own: Callable[..., Array]
    reduction: Callable[[Array, Array], Array] | None = None


_REDUCED = (
    "Reducing the argument by a multiple of pi rounds the constant and the product, which moves x by up to 2 u |x|; "
    "that rounding is in the accumulator's type. The error never exceeds 1 + |y|, so a huge argument must still "
    "give a number near [-1, 1]."
)

RULES = {
    "sigmoid": Rule(
        "8 u y + 4 u. The first term is a library function's; the second covers (1 + tanh(x / 2)) / 2, which cancels "
        "for negative x.",
        lambda x, y: 8 * y + 4,
    ),
    "hard_sigmoid": Rule(
        "3 u |alpha x| + 2 u |beta| + 2 u y: both constants, the product and the sum are rounded, and a form such as "
        "relu6(x + 3) / 6 then multiplies by a rounded reciprocal. The first two terms count only near the slope.",
        lambda x, y, alpha, beta: 2 * y + (3 * abs(alpha * x) + 2 * abs(beta)) * (abs(alpha * x + beta - 0.5) < 1),
    ),
    "tanh": Rule(
        "16 u |y|: the usual rational approximation is a quotient of two polynomials, each as good as a library "
        "function. There is no absolute term, so a formula that cancels near 0 fails.",
        lambda x, y: 16 * y,
    ),
    "scaled_tanh": Rule(
        "20 u |y|: 16 for tanh, and one each for a, b and the two products, since tanh does not magnify a relative "
        "error.",
        lambda x, y, a, b: 20 * y,
    ),
    "gelu": Rule(
        "8 u |y| + 6 u |x|. In x (1 + erf) / 2 the sum cancels for negative x, and keeps erf's absolute error, which "
        "is up to 10 u for a polynomial made for gelu, with its argument's error and its own rounding: 12 u, times "
        "|x| / 2.",
        lambda x, y: 8 * y + 6 * abs(x),
    ),
    "gelu_tanh": Rule(
        "The tanh form also gets 6 u |x|: 8 ULPs for tanh, 3 u from its argument and u from the sum.",
        lambda x, y: 8 * y + 6 * abs(x),
    ),
    "swish": Rule(
        "8 u |y| + 4 u |x|: the error of sigmoid, times x.",
        lambda x, y, beta: 8 * y + 4 * abs(x),
    ),
    "softplus": Rule(
        "8 u y + 4 u. The first term is a library function's; the second covers log(1 + exp(x)), whose sum is rounded "
        "near 1. A formula that overflows for large x fails.",
        lambda x, y: 8 * y + 4,
    ),
    "elu": Rule(
        "Below zero, 8 u |y| + 4 u |alpha|; the second covers exp(x) - 1, which cancels near 0. No rounding above.",
        lambda x, y, alpha: (x < 0) * (8 * y + 4 * abs(alpha)),
    ),
    "hard_swish": Rule(
        "4 u |y| for the sum, the constant and two products. Where |x| < 4, also 2 u |x|, since x / 6 + 1 / 2 cancels.",
        lambda x, y: 4 * y + 2 * abs(x) * (abs(x) < 4),
    ),
    "leaky_relu": Rule(
        "Below zero, 2 u |y|: the slope and the product are rounded. No rounding above.",
        lambda x, y, slope: (x < 0) * 2 * y,
    ),
    "linear": Rule(
        "3 u |a x| + 2 u |b|: both constants, the product and the sum are rounded.",
        lambda x, y, a, b: 3 * abs(a * x) + 2 * abs(b),
    ),
    "square": Rule("u y for floats, which admits pow(x, 2). Integers are exact.", lambda x, y: y),
    "sqrt": Rule("2 u y: one ULP, as from a Newton iteration that has converged.", lambda x, y: 2 * y),
    "rsqrt": Rule("4 u y: one ULP each for a square root and a reciprocal.", lambda x, y: 4 * y),
    "reciprocal": Rule("2 u |y|: one ULP, as from a Newton iteration that has converged.", lambda x, y: 2 * y),
    "exp": Rule(
        "(8 + 2 |x|) u y. The first term is a library function's. The second covers 2^(x log2 e), which rounds the "
        "constant and the product; that rounding is in the accumulator's type.",
        lambda x, y: 8 * y,
        lambda x, y: 2 * np.minimum(abs(x), _MOST_EXPONENT) * y,
    ),
    "log": Rule(
        "8 u |y|, as for a library function. There is no absolute term: x - 1 is exact near 1, so nothing need cancel.",
        lambda x, y: 8 * y,
    ),
    "erf": Rule(
        "10 u |y|, which is 5 ULPs. There is no absolute term, so a formula that cancels near 0 fails.",
        lambda x, y: 10 * y,
    ),
    "atan": Rule(
        "8 u |y|, as for a library function. There is no absolute term, so a formula that cancels near 0 fails.",
        lambda x, y: 8 * y,
    ),
    "sin": Rule("8 u |y| + 2 u |x|. " + _REDUCED, lambda x, y: 8 * y, lambda x, y: 2 * abs(x)),
    "cos": Rule(
        "8 u |y| + 2 u (|x| + 2), which also covers sin(x + pi / 2). " + _REDUCED,
        lambda x, y: 8 * y,
        lambda x, y: 2 * (abs(x) + 2),
    ),
}


def function_error(name: str, x: Array, y: Array, arguments: tuple[float, ...], precision: Precision) -> Array:
    """The error allowed on y = f(x) for an exact x. It is finite everywhere."""
    rule, working = RULES[name], precision.working
    # Large multiples of the largest float64 values would overflow, so those are scaled down and up again.
    excess = np.fmax(np.abs(y) / _HUGE, 1)
    x, size = np.clip(x, -_HUGE, _HUGE), np.clip(np.abs(y), working.tiny, _HUGE)
    error = rule.own(x, size, *arguments) * precision.u
    if rule.reduction is not None:
        error = error + rule.reduction(x, size) * precision.sum_u
    if name in ("sin", "cos"):
        error = np.minimum(error, 1 + size + 8 * precision.u)
    # An intermediate value may underflow too, and scaled_tanh magnifies what that loses.
    magnified = max(abs(arguments[0]), 1) if name == "scaled_tanh" else 1
    error = error * excess + 2 * magnified * precision.underflow(working)
    return np.where(np.isfinite(error), error, 0.0)
