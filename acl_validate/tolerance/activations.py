"""The error of an activation, alone or fused after another step."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.functions import function_error
from acl_validate.tolerance.precision import Precision

# These return their argument or a constant, so they commute with rounding and add no error.
SELECTING = ("relu", "relu6", "clamp")
_EXACT = (*SELECTING, "abs")

# x times a gate in [0, 1], with the largest multiple of x that the usual formulas form on the way.
_GATED = {"gelu": 2, "gelu_tanh": 2, "swish": 1, "hard_swish": 6}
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
        result = replace(
            first, value=y, error=np.where(finite, _moved(function, x, y, spread), 0.0) if spread.any() else 0.0
        )
        if activation in ("relu6", "clamp") and precision.nan == "ignore" and np.isnan(x).any():
            # Which limit replaces NaN depends on which is applied first.
            other = replace(result, value=np.where(np.isnan(x), arguments[1] if arguments else 6.0, y))
            result = replace(result, others=lambda: [other])
        return result

    if stored:
        spread = spread + np.where(finite, u * abs(x) + precision.underflow(precision.working), 0.0)
    moved: Array | float = 0.0
    if spread.any():
        moved = np.where(finite, _GATED_SLOPE * spread if activation in _GATED else _moved(function, x, y, spread), 0.0)
    unagreed = np.zeros((), bool)
    if activation in _GATED:
        unagreed = np.where(finite, abs(x) * _GATED[activation] > top, np.isinf(x) & ~np.isinf(y))
    elif activation == "sqrt":
        # Whether the argument is below zero is open, also where a tiny negative one is stored as -0.
        unagreed = (abs(x) < spread) & ((np.asarray(first.error) > 0) | (x < 0))
        moved = np.where(abs(x) < spread, np.fmax(moved, y), moved)  # one stored as 0 has the root 0
    elif activation in ("linear", "leaky_relu"):
        unagreed = np.isinf(x) & np.isnan(y)
        if activation == "linear":
            unagreed = unagreed | (finite & (abs(arguments[0] * x) > top))
    if stored:
        unagreed = unagreed | (finite & (abs(x) + spread > top))
    error = moved + function_error(activation, x, y, arguments, precision)
    return Expected(y, error, unchecked=first.unchecked).without(unagreed)


def _moved(function: Callable[[Array], Array], x: Array, y: Array, spread: Array) -> Array:
    """How far the function gets from y within `spread` of x. Each one here gets furthest at an end."""
    return np.fmax(abs(function(x + spread) - y), abs(function(x - spread) - y))
