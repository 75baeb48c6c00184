"""The error of an activation, alone or fused after another step."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

# These return their argument or a constant, so they commute with rounding and add no error.
SELECTING = ("relu", "relu6", "clamp")
_EXACT = (*SELECTING, "abs")

# Each maps (x, y = f(x), arguments...) to the error of f's usual formulas, in units of u. A library function is
# allowed 4 ULPs, which is 8 u |y|. A rounded argument moves f by u |x f'(x)|, which for these functions is within
# a small multiple of |y| or of the absolute term. The absolute terms are cancellation: 1 + erf, 1 + tanh, exp - 1
# and log(1 + exp) all form a number near 1 first, and keep its error.
_OWN: dict[str, Callable[..., Array]] = {
    "sigmoid": lambda x, y: 8 * y + 4,
    "tanh": lambda x, y: 16 * abs(y),
    "scaled_tanh": lambda x, y, a, b: 20 * abs(y),
    "gelu": lambda x, y: 8 * abs(y) + 4 * abs(x),
    "swish": lambda x, y, beta: 8 * abs(y) + 4 * abs(x),
    "softplus": lambda x, y: 8 * y + 4,
    "elu": lambda x, y, alpha: (x < 0) * (8 * abs(y) + 4 * abs(alpha)),
    "hard_swish": lambda x, y: 4 * abs(y) + 2 * abs(x) * (abs(x) < 4),
    "leaky_relu": lambda x, y, slope: (x < 0) * 2 * abs(y),
    "linear": lambda x, y, a, b: 3 * abs(a * x) + 2 * abs(b),
    "square": lambda x, y: y,
    "sqrt": lambda x, y: 2 * y,
}

# x times a gate in [0, 1], with the largest multiple of x that the usual formulas form on the way.
_GATED = {"gelu": 2, "swish": 1, "hard_swish": 6}
_GATED_SLOPE = 1.5  # the steepest of them is hard_swish, at 3


def fused(
    first: Expected,
    activation: str,
    arguments: tuple[float, ...],
    function: Callable[[Array], Array],
    precision: Precision,
    *,
    stored: bool = True,
) -> Expected:
    """`function`, the named activation, applied to the result of a first step.

    The first step's interval is widened by one rounding (unless it is an input as it stands: `stored=False`), since
    a kernel may store it before the activation. The interval is then mapped through the activation, and the
    activation's own error is added.
    """
    if activation == "none":
        return first
    x, u, top = first.value, precision.u, precision.working.max
    y = function(x)
    if precision.dtype.kind == "int":
        return replace(first, value=y)
    finite = np.isfinite(x)
    spread = np.where(finite, first.error, 0.0)
    if activation in _EXACT:
        moved = np.fmax(abs(function(x + spread) - y), abs(function(x - spread) - y)) if spread.any() else 0.0
        result = replace(first, value=y, error=np.where(finite, moved, 0.0))
        if activation in ("relu6", "clamp") and precision.nan == "ignore" and np.isnan(x).any():
            # Which limit replaces NaN depends on which is applied first.
            other = replace(result, value=np.where(np.isnan(x), arguments[1] if arguments else 6.0, y))
            result = replace(result, others=lambda: [other])
        return result

    if stored:
        spread = spread + np.where(finite, u * abs(x) + precision.underflow(precision.working), 0.0)
    if activation in _GATED:
        moved = _GATED_SLOPE * spread
        unagreed = np.where(finite, abs(x) * _GATED[activation] > top, np.isinf(x) & ~np.isinf(y))
    else:
        moved = np.fmax(abs(function(x + spread) - y), abs(function(x - spread) - y))
        unagreed = np.isinf(x) & np.isnan(y) if activation in ("linear", "leaky_relu") else np.zeros((), bool)
    if activation == "sqrt":
        unagreed = (abs(x) < spread) & (np.asarray(first.error) > 0)
    elif activation == "linear":
        unagreed = unagreed | (finite & (abs(arguments[0] * x) > top))
    if stored:
        unagreed = unagreed | (finite & (abs(x) + spread > top))
    # Scaling by u first keeps the largest float64 values from overflowing here.
    own = _OWN[activation](np.clip(x, -1e300, 1e300), np.clip(y, -1e300, 1e300), *arguments) * u
    own = own * np.maximum(abs(y) * 1e-300, 1) + 2 * precision.underflow(precision.working)
    error = np.where(finite, moved, 0.0) + np.where(np.isfinite(own), own, 0.0)
    return Expected(y, error, unchecked=first.unchecked).without(unagreed)
